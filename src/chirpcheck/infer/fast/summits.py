"""A region's maxima of the exact likelihood, for when annealing lags.

A loud signal with precession has needles at the ends of curved ridges. Annealing creeps along those and loses some on
the way. Gradients reach them at once, and give each one's shape.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from chirpcheck.infer.fast.ascent import Ascent, Summit
from chirpcheck.infer.fast.regions import Region
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.fast.windows import arrival_times
from chirpcheck.infer.problem import Problem
from chirpcheck.infer.sampling.importance import Batch
from chirpcheck.infer.sampling.mixture import Mixture
from chirpcheck.numerics.arrays import Columns, Complex, Real, concatenate, rows_of, take
from chirpcheck.numerics.weights import flattened, normalised, shortfall_allowed

STARTS = 4
"""For each dimension of the sampled space. Half are from exploration, which has lost the least."""
HEATS = ((7, 0.6), (8, 0.5), (20, 1.0))
"""The steps in each heat of the race, and the share of the ascents that goes on after it."""
MOST, LOWEST = 10, 10.0
"""Summits that are kept, and how far below the best their log evidence may be."""
SAME, LEVEL = 9.0, 1.5
"""The squared distance in widths within which two summits are one; the difference in ln L within which they agree."""
WITNESSES, FALSE_ALARM = 3, 1e-4
MAJORITY, MISFIT_SIGMAS = 2 / 3, 4.0
"""The share of the finalists that must agree where the fit leaves so much more than noise."""
LENGTHS = (0.2, 0.06, 0.02)
"""Each summit's draws keep within one of these lengths, since a ridge curves away from its Gaussian."""


def is_more_than_noise(residual: Complex) -> bool:
    """Of whitened spectra. A misfit is brief, so the median over time measures the noise, which may be zero."""
    powers = np.abs(np.fft.ifft(residual, norm="ortho")) ** 2
    excess = (powers - np.median(powers, axis=1, keepdims=True) / np.log(2)).sum()
    return bool(excess > MISFIT_SIGMAS * 2.1 * np.sqrt(powers.size))  # Noise scatters it by 2.1 at each time.


class Summits:
    def __init__(self, problem: Problem, space: SampledSpace, region: Region) -> None:
        self._problem, self._space, self._region = problem, space, region
        self.found: list[Summit] = []
        """The weightiest first."""
        self.agree = False
        """Several starts reached the highest, so a higher one is unlikely. On rugged ground each finds its own."""
        self._unanimity = 1.0

    @property
    def highest(self) -> Summit | None:
        return max(self.found, key=lambda summit: summit.log_likelihood, default=None)

    @property
    def units(self) -> Real:
        return np.array([summit.unit for summit in self.found])

    @property
    def nearby(self) -> Columns:
        return concatenate([summit.nearby for summit in self.found])

    def climb_from(self, passed: list[Batch], fits: Batch | None) -> None:
        """`passed` holds a batch for each temperature, the hottest first. The best of the `fits` start as well."""
        half, ascents = STARTS * len(self._space.cube) // 2, []
        counts = np.bincount(np.linspace(len(passed) - 1, 0, half).round().astype(int))
        counts[0] += half
        for batch, count in zip(passed, counts, strict=True):
            weights = flattened(batch.log_weights, 3 * count)[0]
            rows = self._problem.rng.choice(len(weights), min(count, np.count_nonzero(weights)), False, weights)
            ascents += self._ascents(batch, rows)
        if fits:
            ascents += self._ascents(fits, np.argsort(-fits.samples["log_likelihood"])[:half])
        for steps, share in HEATS:
            for ascent in ascents:
                ascent.climb(steps)
            ascents = sorted(ascents, key=lambda ascent: ascent.descent.cost)[: int(np.ceil(share * len(ascents)))]
        at_top = [ascent.descent.cost < ascents[0].descent.cost + LEVEL for ascent in ascents]
        self.agree, self._unanimity = sum(at_top) >= WITNESSES, sum(at_top) / max(len(at_top), 1)
        self._keep(ascents)

    def may_hide_a_needle(self) -> bool:
        """A precessing model that cannot fit the data has many narrow maxima, and a few climbs can share a low one."""
        if self._unanimity >= MAJORITY or (highest := self.highest) is None:
            return False
        exact = self._problem.exact
        return is_more_than_noise(exact.measure(exact.noise.whitened_residual, highest.sample)[0])

    def polish(self, batch: Batch, most: int | None = None, steps: int = HEATS[0][0]) -> None:
        """Add the summits next to the best of these samples."""
        ascents = self._ascents(batch, np.argsort(-batch.samples["log_likelihood"])[:most])
        for ascent in ascents:
            ascent.climb(steps)
        self._keep(ascents)

    def mixture(self) -> Mixture:
        """With shares that are more even than the evidences, since those are rough."""
        shares = normalised(0.5 * np.array([summit.height for summit in self.found])) + 0.3 / len(self.found)
        precisions, flat = np.array([0.7 * summit.precision for summit in self.found]), np.eye(len(self._space.cube))
        roots = [np.linalg.cholesky(np.linalg.inv(precisions + flat / length**2)) for length in LENGTHS]
        return Mixture.joined([Mixture(shares / shares.sum(), self.units, np.asarray(root, float)) for root in roots])

    def flags(self, best: float, ess: float) -> list[str]:
        """For a posterior whose `best` sample has not reached the weightiest summit."""
        excess = self.found[0].log_likelihood - best if self.found else 0
        if excess <= shortfall_allowed(len(self._problem.priors), ess, FALSE_ALARM):
            return []
        return [f"the likelihood has a maximum {excess:.1f} above the best sample"]

    def _ascents(self, batch: Batch, rows: NDArray[np.intp]) -> list[Ascent]:
        snr = np.sqrt(2 * max(batch.samples["log_likelihood"].max(initial=0) / batch.power, 32))
        units, samples = ndtr(batch.scores[rows, : len(self._space.cube)]), rows_of(take(batch.samples, rows))
        ascents = [
            Ascent(self._problem, self._space, self._region, *each, snr) for each in zip(units, samples, strict=True)
        ]
        return [ascent for ascent in ascents if np.isfinite(ascent.descent.cost)]

    def _keep(self, ascents: list[Ascent]) -> None:
        summits, self.found = self.found + [ascent.summit() for ascent in ascents], []
        for summit in sorted(summits, key=lambda summit: -summit.log_likelihood):
            inside = self._region.holds(np.hstack([summit.unit[None], arrival_times(self._problem, summit.sample)]))[0]
            gaps = [(summit.unit - other.unit, other.precision) for other in self.found]
            if inside and all(gap @ precision @ gap > SAME for gap, precision in gaps):
                self.found.append(summit)
        self.found.sort(key=lambda summit: -summit.height)
        self.found = [summit for summit in self.found[:MOST] if summit.height > self.found[0].height - LOWEST]
