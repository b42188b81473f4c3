"""Which path a recovery takes, and what it will cost."""

from typing import Literal

import numpy as np
from bilby.core.prior import PriorDict

from chirpcheck.artifacts.observation import band_frequencies
from chirpcheck.campaign.recover import Analysis
from chirpcheck.campaign.settings import Waveform
from chirpcheck.errors import InputError
from chirpcheck.infer.harmonics import Harmonics, find_harmonics
from chirpcheck.infer.parameters import with_source
from chirpcheck.infer.priors import (
    EXTRINSIC,
    distance_obstacle,
    fixed_values,
    free_names,
    is_periodic,
    is_precessing,
)
from chirpcheck.infer.waveforms import is_frequency_domain

Method = Literal["fast", "general"]


def harmonics_of(waveform: Waveform, analysis: Analysis, priors: PriorDict) -> Harmonics | None:
    names = free_names(priors)
    middle = fixed_values(priors) | dict(zip(names, priors.rescale(names, np.full(len(names), 0.55)), strict=True))
    source = with_source({name: np.array([float(value)]) for name, value in middle.items()}, analysis.cosmology)
    total_mass = float(source["mass_1"][0] + source["mass_2"][0])
    return find_harmonics(waveform.model_dump_json(), analysis.segment, total_mass, is_precessing(priors))


def choose_method(analysis: Analysis, priors: PriorDict) -> tuple[Method, str]:
    """The path, and the reason for it."""
    asked = analysis.recover.method
    if asked == "general":
        return "general", "the campaign asks for it"
    obstacle = _obstacle(analysis, priors)
    if obstacle is None:
        return "fast", "extrinsic parameters can be integrated out"
    if asked == "fast":
        raise InputError(f"the fast method cannot run, because {obstacle}. Set recover.method to auto or general.")
    return "general", obstacle


def _obstacle(analysis: Analysis, priors: PriorDict) -> str | None:
    if obstacle := distance_obstacle(priors):
        return obstacle
    if not (priors["phase"].is_fixed or is_periodic(priors["phase"])):
        return "the prior on phase is neither fixed nor uniform over the circle"
    if analysis.recover.has_splines and not analysis.recover.refine:
        return "refine: false leaves out the step in which the fast path varies spline nodes"
    if not set(free_names(priors)) - EXTRINSIC:
        return "the prior fixes every mass and spin"
    for waveform in analysis.recover.waveform:
        if harmonics_of(waveform, analysis, priors) is None:
            return f"{waveform.approximant} does not split into harmonics of the phase"
    return None


def estimate_cpu_seconds(analysis: Analysis, priors: PriorDict, method: str) -> float:
    """A fit to measured recoveries at an SNR of 20; see docs/benchmarks.md."""
    recover = analysis.recover
    bins = len(band_frequencies(analysis.segment)) / 2000
    total = 0.0
    for waveform in recover.waveform:
        harmonics = harmonics_of(waveform, analysis, priors)
        orders, precessing = 4 if harmonics is None else len(harmonics.orders), is_precessing(priors)
        exact = 2e-4 * (0.3 + 0.7 * bins) * orders**0.8 * (3 if precessing else 1)
        if not is_frequency_domain(waveform):
            exact = 0.05 * analysis.segment.duration / 4
        if method == "general":
            total += (2.5e5 + 3 * recover.sampler.ess) * (8 if precessing else 1) * (exact + 2e-4)
            continue
        call = 5e-5 * orders**1.2 * (2.5 if precessing else 1) if harmonics and harmonics.sparse else exact * orders
        calls = (4000 + 2.5 * recover.sampler.ess) * (3 if precessing else 1) * (2 if recover.has_splines else 1)
        total += 0.6 + calls * call + 1.2 * recover.sampler.ess * exact
    return total * (len(analysis.detectors) + 4) / 6
