"""Which path a recovery takes, and what it will cost."""

from pathlib import Path
from typing import Literal

import numpy as np
from bilby.core.prior import PriorDict

from chirpcheck.campaign.recover import Analysis
from chirpcheck.errors import InputError
from chirpcheck.physics.band import band_frequencies
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.parameters import EXTRINSIC
from chirpcheck.physics.priors import (
    allows_precession,
    at_quantiles,
    distance_obstacle,
    free_names,
    is_periodic,
)
from chirpcheck.physics.waveforms.harmonics import Harmonics, find_harmonics
from chirpcheck.physics.waveforms.model import WaveformModel
from chirpcheck.physics.waveforms.models import waveform_model

Method = Literal["fast", "general"]


def harmonics_of(model: WaveformModel, analysis: Analysis, priors: PriorDict) -> Harmonics | None:
    """Tried on a binary of a middling mass, with optional parameters that are large enough to show."""
    names = free_names(priors)
    middle, high = (
        model.arguments(
            waveform_parameters(at_quantiles(priors, names, np.full((1, len(names)), at)), analysis.cosmology)
        )
        for at in (0.55, 0.9)
    )
    optional = tuple((name, float(high[name][0])) for name in model.optional_parameters if name in high)
    return find_harmonics(model, float(middle["mass_1"][0] + middle["mass_2"][0]), allows_precession(priors), optional)


def _models(analysis: Analysis, inputs: Path) -> list[WaveformModel]:
    return [waveform_model(waveform, analysis.segment, inputs) for waveform in analysis.recover.waveform]


def choose_method(analysis: Analysis, priors: PriorDict, inputs: Path) -> tuple[Method, str]:
    """The path, and the reason for it."""
    asked = analysis.recover.method
    if asked == "general":
        return "general", "the campaign asks for it"
    obstacle = _obstacle(analysis, priors, inputs)
    if obstacle is None:
        return "fast", "extrinsic parameters can be integrated out"
    if asked == "fast":
        raise InputError(f"the fast method cannot run, because {obstacle}", "Set recover.method to auto or general.")
    return "general", obstacle


def _obstacle(analysis: Analysis, priors: PriorDict, inputs: Path) -> str | None:
    if obstacle := distance_obstacle(priors):
        return obstacle
    if not (priors["phase"].is_fixed or is_periodic(priors["phase"])):
        return "the prior on phase is neither fixed nor uniform over the circle"
    if analysis.recover.has_splines and not analysis.recover.refine:
        return "refine: false leaves out the step in which the fast path varies spline nodes"
    if set(free_names(priors)).issubset(EXTRINSIC):
        return "the prior fixes every mass and spin"
    for model in _models(analysis, inputs):
        if harmonics_of(model, analysis, priors) is None:
            return f"{model.name} does not split into harmonics of the phase"
    return None


def estimate_cpu_seconds(analysis: Analysis, priors: PriorDict, inputs: Path, method: str) -> float:
    """A fit to measured recoveries at an SNR of 20; see docs/benchmarks.md."""
    recover, precessing = analysis.recover, allows_precession(priors)
    sampler, bins = recover.sampler, len(band_frequencies(analysis.segment)) / 2000
    unbatched = 7e-4 if sampler.name == "dynesty" else 0.0
    total = 0.0
    for model in _models(analysis, inputs):
        harmonics = harmonics_of(model, analysis, priors)
        orders = 4 if harmonics is None else len(harmonics.orders)
        exact = 2e-4 * (0.3 + 0.7 * bins) * orders**0.8 * (5 if precessing else 1)
        if not model.is_frequency_domain:
            exact = 0.05 * analysis.segment.duration / 4
        if method == "general":
            calls = 2.5e5 * (len(free_names(priors)) / 11) ** 2 * (4 if precessing else 1) + 3 * sampler.ess
            total += calls * (exact + 2e-4 + unbatched)
            continue
        call = 5e-5 * orders**1.4 * (2 if precessing else 1) if harmonics and harmonics.sparse else exact * orders
        exploring = (sampler.nlive or 120) * (150 if precessing else 35)
        drawing = (12_000 + 6 * sampler.ess if precessing else 3 * sampler.ess) * (2 if recover.has_splines else 1)
        total += 0.6 + exploring * (call + unbatched) + drawing * call + 1.2 * sampler.ess * exact
    return total * (len(analysis.detectors) + 4) / 6
