"""A posterior's shape in a few kilobytes, so that two can be compared without their samples."""

from collections.abc import Mapping

import numpy as np

from chirpcheck.artifacts.measurement import Distributions, Estimate
from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.assess.measure.estimates import weighted_samples
from chirpcheck.assess.measure.sky import directions
from chirpcheck.assess.parameters import LIKELIHOOD, SKY
from chirpcheck.numerics.arrays import Real
from chirpcheck.physics.parameters import PERIODS

BLOCKS = 24
EDGES = np.sin(np.linspace(0, np.pi / 2, BLOCKS + 1)) ** 2
"""The probabilities between which a marginal is averaged. They crowd into the tails: the last block holds 0.4%."""
PROFILE_LENGTH = BLOCKS + 2
SD, ROUGHNESS, ATOMS = 0, 1, slice(2, None)
"""The columns of a profile."""

_GOLDEN = (1 + 5**0.5) / 2
_CIRCLE_AXES = np.pi * np.arange(3) / 3
_SPHERE_AXES = np.array([np.roll([0, sign, _GOLDEN], turn) for turn in range(3) for sign in (-1, 1)])
# Both sets are tight frames, scaled so that a displacement's squared projections sum to its squared length.
_CIRCLE_SCALE, _SPHERE_SCALE = (2 / 3) ** 0.5, (2 + 2 * _GOLDEN**2) ** -0.5


def profile(values: Real, weights: Real) -> Real:
    """The sd, the roughness, and the mean of each block of quantiles.

    The roughness is the integral of sqrt(F (1 - F)) dx. Over sqrt(n), it is the scale of the Wasserstein distance
    between a distribution and n samples of it (del Barrio, Giné and Matrán, Ann. Probab. 27, 1009).
    """
    order = np.argsort(values, kind="stable")
    mean = weights @ values
    offsets, weights = values[order] - mean, weights[order]
    below = np.minimum(np.cumsum(weights), 1)
    integral = np.interp(EDGES, np.r_[0, below], np.r_[0, np.cumsum(weights * offsets)])
    roughness = np.sqrt(below * (1 - below))[:-1] @ np.diff(offsets)
    return np.concatenate([[np.sqrt(weights @ offsets**2), roughness], mean + np.diff(integral) / np.diff(EDGES)])


def _projections(name: str, values: Real, mean: float) -> Real:
    """An angle is a point on a circle, seen along three axes, which needs no cut. Others count from their mean."""
    if name not in PERIODS:
        return (values - mean)[None]
    radius = PERIODS[name] / (2 * np.pi)
    return _CIRCLE_SCALE * radius * np.cos(values / radius - _CIRCLE_AXES[:, None])


def _rank_correlations(columns: list[Real], weights: Real) -> Real:
    """Spearman's, for each pair in the order of itertools.combinations. A few far samples cannot sway them."""
    ranks = np.empty((len(columns), len(weights)))
    for row, values in zip(ranks, columns, strict=True):
        index = np.unique(values, return_inverse=True)[1]
        tied = np.bincount(index, weights)
        row[:] = (np.cumsum(tied) - tied / 2)[index] - 0.5
    covariance = (ranks * weights) @ ranks.T
    scale = np.sqrt(np.maximum(np.diag(covariance), 1e-30))
    return np.clip(covariance / np.outer(scale, scale), -1, 1)[np.triu_indices(len(columns), 1)]


def distributions(posterior: Posterior, estimates: Mapping[str, Estimate]) -> Distributions:
    """For the parameters in `estimates`, and the sky wherever its position varies."""
    samples, weights = weighted_samples(posterior)
    projected = {
        name: _projections(name, samples[name], each.mean) for name, each in estimates.items() if name != LIKELIHOOD
    }
    if {"ra", "dec"} <= samples.keys() and np.ptp(samples["ra"]) and np.ptp(samples["dec"]):
        projected[SKY] = _SPHERE_SCALE * _SPHERE_AXES @ directions(samples["ra"], samples["dec"]).T
    linear = sorted(name for name in posterior.diagnostics.sampled if name in estimates and name not in PERIODS)
    return Distributions(
        profiles={
            name: np.array([profile(row, weights) for row in rows], "<f4").tobytes() for name, rows in projected.items()
        },
        correlated=tuple(linear),
        correlations=_rank_correlations([samples[name] for name in linear], weights).astype("<f4").tobytes(),
    )
