"""Finds the signal in the data. Its best fits set the binning and the first proposal over the sky."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import iqr

from chirpcheck.artifacts.observation import Observation
from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.fast.filters import Filters
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.problem import Problem
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.priors import support
from chirpcheck.physics.waveforms.harmonics import Harmonics

COVER = 16
"""Binaries on which a binning is tested."""
TOLERANCE = 0.03
POPULATION = 40
PLAUSIBLE = 12.0
"""Fits this close to the best, in log likelihood, could belong to the posterior."""


@dataclass(frozen=True)
class Found:
    fits: Columns
    """Plausible binaries, the best first."""
    snrs: Real
    """Of the best fit, in each detector."""
    centre: Real
    spread: Real
    """The median and interquartile range of the plausible binaries, in the unit cube."""
    calls: int


def search(problem: Problem, space: SampledSpace, harmonics: Harmonics, observation: Observation) -> Found:
    rng, dimensions = problem.rng, len(space.cube)

    def allowed_draws(count: int) -> Real:
        unit = rng.random((int(count / np.exp(space.cube.log_allowed)) + count, dimensions))
        return unit[np.isfinite(space.cube(unit)[1])][:count]

    draws = allowed_draws(4 * COVER)
    central_first = draws[np.argsort(np.abs(draws - 0.5).sum(axis=1))][::4]
    cover = waveform_parameters(space(space.scores(central_first))[0], problem.analysis.cosmology)
    binning = Binning(harmonics, observation, cover, TOLERANCE)
    filters = Filters(problem, binning, binning.spectrum(cover), support(problem.priors["geocent_time"]))
    tried: list[tuple[Real, Real, Real]] = []

    def misfit(points: Real) -> Real:
        unit = points.T
        allowed = np.isfinite(space.cube(unit)[1])
        result = np.zeros(len(unit))
        if allowed.any():
            scores, singles = filters.scores(space(space.scores(unit[allowed]))[0])
            tried.append((unit[allowed], scores, singles))
            result[allowed] = -scores
        return result

    # The number of nodes follows the spread in cycles over the prior, and so the number of distinct templates.
    draws = allowed_draws(max(300, 8 * len(binning.bins)))
    population = draws[np.argsort(misfit(draws.T))[:POPULATION]]
    differential_evolution(
        misfit,
        [(0, 1)] * dimensions,
        init=population,
        recombination=0.9,
        atol=2.0,
        tol=0,
        maxiter=80,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=rng,
    )
    unit, scores, singles = (np.concatenate(part) for part in zip(*tried, strict=True))
    best = scores.argmax()
    plausible = np.flatnonzero(scores > scores[best] - PLAUSIBLE)
    chosen = np.r_[best, rng.choice(plausible, COVER - 1)]
    fits, snrs = space(space.scores(unit[chosen]))[0], np.sqrt(2 * singles[best])
    return Found(fits, snrs, np.median(unit[plausible], axis=0), iqr(unit[plausible], axis=0), len(scores))
