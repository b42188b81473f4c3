"""Stands in for chirpcheck/infer/recovery.py. The likelihood is Gaussian in 1/distance, and the prior is flat in it."""

from pathlib import Path

import numpy as np

from chirpcheck.artifacts.observation import Observation
from chirpcheck.artifacts.posterior import Diagnostics, Posterior
from chirpcheck.campaign.recover import Analysis
from chirpcheck.formats.priors.reader import load_prior
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.numerics.arrays import Complex
from chirpcheck.physics.priors import fixed_values

SAMPLES = 200
DISTANCE = "luminosity_distance"
TEMPLATES: dict[str, Complex] = {}


def template(observation: Observation, analysis: Analysis, inputs: Path) -> Complex:
    """At 1 Mpc."""
    if (key := analysis.model_dump_json()) not in TEMPLATES:
        prior = load_prior(analysis.recover.prior, inputs, analysis.segment.trigger_time, analysis.cosmology)
        TEMPLATES[key] = ExactLikelihood(observation, analysis, inputs).templates(fixed_values(prior) | {DISTANCE: 1})
    return TEMPLATES[key]


def recover(observation: Observation, analysis: Analysis, inputs: Path, seed: int, *_: object) -> Posterior:
    signal = template(observation, analysis, inputs)
    weighted = 4 / analysis.segment.duration * signal.conj() / observation.psd
    overlap, norm = np.sum(weighted * observation.strain).real, np.sum(weighted * signal).real
    amplitudes = np.random.default_rng(seed).normal(overlap / norm, norm**-0.5, SAMPLES)
    samples = {
        DISTANCE: 1 / amplitudes,
        "log_likelihood": amplitudes * overlap - amplitudes**2 * norm / 2,
        "weight": np.full(SAMPLES, 1 / SAMPLES),
    }
    found = {"matched_filter_snr": overlap / norm**0.5, "likelihood_calls": 0, "ess": SAMPLES}
    return Posterior(samples, Diagnostics(status="ok", method="fast", sampled=(DISTANCE,), **found))
