"""Finds every distinct peak in the data: in each range of mass and of time, and in each detector alone and together.

A random bank of templates gives the seeds, and each then climbs to its peak.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chirpcheck.artifacts.observation import Observation
from chirpcheck.infer.fast.bank import Bank
from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.fast.climbing import Climber, Seeds
from chirpcheck.infer.fast.filters import Filtered, Filters
from chirpcheck.infer.fast.metric import Metric
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.infer.fast.regions import Region
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.fast.triggers import triggers
from chirpcheck.infer.fast.windows import prior_windows
from chirpcheck.infer.problem import Problem
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.waveforms.harmonics import Harmonics

COVER = 16
"""Binaries on which a binning is tested."""
TOLERANCE = 0.03
MASS_RANGES, APART_BINS = 6, 3
PLAUSIBLE = 12.0
"""Fits this close to a peak, in tempered log likelihood, could belong to its posterior."""


@dataclass(frozen=True)
class Effort:
    density: float
    """Templates in the bank for each one that is distinct."""
    coincident_seeds: int
    single_seeds: int
    """From the best ranges of mass, and as many from the best times."""


SEARCH, GUARD, THOROUGH = Effort(12, 6, 2), Effort(8, 3, 1), Effort(60, 12, 6)


class Search:
    def __init__(self, problem: Problem, space: SampledSpace, harmonics: Harmonics, observation: Observation) -> None:
        self.problem, self.space, self.rng = problem, space, problem.rng
        self.metric = Metric(space, harmonics, observation)
        self.bank = Bank(space, self.metric, self.rng)
        cover = waveform_parameters(space.binaries(self.bank.cover(COVER)), problem.analysis.cosmology)
        binning = Binning(harmonics, observation, cover, TOLERANCE)
        self._setup = problem, binning, binning.spectrum(cover), prior_windows(problem)
        self.filters = Filters(*self._setup)
        self.climber = Climber(space, self.metric, self.filters)
        self._banked = 0

    @property
    def calls(self) -> int:
        return self._banked + sum(len(scores) for _, scores in self.climber.tried)

    def peaks(self) -> list[Peak]:
        return self.climber.climb(self._seeds(self.filters, SEARCH), [])

    def further_peaks(self, known: list[Peak]) -> list[Peak]:
        """A much denser search, for data in which the first has proved to miss a peak."""
        return self.climber.climb(self._seeds(self.filters, THOROUGH), known)

    def hidden_peaks(self, fit: Complex, known: list[Peak]) -> list[Peak]:
        """The guard: a fresh bank searches what the `fit` leaves of the data, where it can overshadow nothing.

        That shows both another signal and a better fit to the same one. The seeds then climb in the data themselves.
        """
        residual = Filters(*self._setup, strain=self.filters.binning.observation.strain - fit)
        return self.climber.climb(self._seeds(residual, GUARD), known)

    def fits(self, region: Region, peaks: list[Peak]) -> Real:
        """The region's peaks, and other binaries that were tried there and are nearly as good."""
        places, scores = (np.concatenate(part) for part in zip(*self.climber.tried, strict=True))
        near = region.holds(places) & (np.abs(scores - peaks[0].score) <= PLAUSIBLE / peaks[0].exploring_power)
        tops = np.array([peak.unit for peak in peaks[: COVER // 2]])
        others = np.vstack([tops, places[near, : region.dimensions]])
        return np.vstack([tops, self.rng.choice(others, COVER - len(tops))])

    def _seeds(self, filters: Filters, effort: Effort) -> Seeds:
        unit, ranges = self.bank.draw(effort.density, MASS_RANGES)

        def summarised(block: Filtered) -> tuple[Real, ...]:
            scores, _ = triggers(block.series, block.whitener, filters.grid, self.climber.cells)
            return scores.sum(axis=3).max(axis=1), np.einsum("idbd->idb", scores).astype(np.float32)

        self._banked += len(unit)
        coincident, singles = map(np.concatenate, zip(*filters.map(summarised, self.space.binaries(unit)), strict=True))
        detectors = singles.shape[1]
        seeds = [
            (row, int(singles[row, :, time].argmax()), time, np.ones(detectors))
            for row, time in _best_apart(coincident, ranges, effort.coincident_seeds)
        ]
        seeds += [
            (row, detector, time, np.eye(detectors)[detector])
            for detector in range(detectors if detectors > 1 else 0)
            for row, time in _best_apart(singles[:, detector], ranges, effort.single_seeds)
        ]
        rows, *rest = map(np.array, zip(*seeds, strict=True))
        return Seeds(unit[rows], *rest)


def _best_apart(scores: Real, ranges: NDArray[np.intp], count: int) -> list[tuple[int, int]]:
    """The (binary, bin) that is best in each of the `count` best ranges of mass, and at as many distinct times."""
    scores, picks = np.nan_to_num(scores), []
    left = scores.max(axis=1)
    for _ in range(min(count, len(np.unique(ranges)))):
        row = int(left.argmax())
        picks.append((row, int(scores[row].argmax())))
        left[ranges == ranges[row]] = -1
    left = scores.max(axis=0)
    while count and left.max() >= 0:
        time, count = int(left.argmax()), count - 1
        picks.append((int(scores[:, time].argmax()), time))
        left[max(time - APART_BINS, 0) : time + APART_BINS + 1] = -1
    return sorted(set(picks))
