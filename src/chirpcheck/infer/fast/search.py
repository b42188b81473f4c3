"""Finds every distinct peak in the data: in each range of mass and of time, and in each detector alone and together.

A random bank of templates gives the seeds, and each then climbs by steps that the metric shapes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chirpcheck.artifacts.observation import Observation
from chirpcheck.infer.fast.bank import MARGIN, Bank
from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.fast.filters import Filtered, Filters
from chirpcheck.infer.fast.metric import Metric
from chirpcheck.infer.fast.peaks import Peak, distinct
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
BIN_SECONDS = 0.01
MASS_RANGES, APART_BINS = 6, 3
GENERATIONS = 4
"""In each round of climbing, after which the metric is renewed and like peaks are merged."""
PLAUSIBLE = 12.0
"""Fits this close to a peak, in tempered log likelihood, could belong to its posterior."""


@dataclass(frozen=True)
class Effort:
    density: float
    """Templates in the bank for each one that is distinct."""
    coincident_seeds: int
    single_seeds: int
    """From the best ranges of mass, and as many from the best times."""


SEARCH, GUARD = Effort(12, 6, 2), Effort(8, 3, 1)


class Search:
    def __init__(self, problem: Problem, space: SampledSpace, harmonics: Harmonics, observation: Observation) -> None:
        self.problem, self.space, self.rng = problem, space, problem.rng
        self.metric = Metric(space, harmonics, observation)
        self.bank = Bank(space, self.metric, self.rng)
        cover = waveform_parameters(space.binaries(self.bank.cover(COVER)), problem.analysis.cosmology)
        binning = Binning(harmonics, observation, cover, TOLERANCE)
        self._setup = problem, binning, binning.spectrum(cover), prior_windows(problem)
        self.filters = Filters(*self._setup)
        self._cells = max(round(BIN_SECONDS / self.filters.step), 1)
        self._tried: list[tuple[Real, Real]] = []
        self.calls = 0

    def peaks(self) -> list[Peak]:
        return self._climb(*self._seeds(self.filters, SEARCH))

    def hidden_peaks(self, fit: Complex, known: list[Peak]) -> list[Peak]:
        """The guard: a fresh bank searches what the `fit` leaves of the data, where it can overshadow nothing.

        That shows both another signal and a better fit to the same one. The seeds then climb in the data themselves.
        """
        residual = Filters(*self._setup, strain=self.filters.binning.observation.strain - fit)
        return self._climb(*self._seeds(residual, GUARD), known)

    def fits(self, region: Region, peaks: list[Peak]) -> Real:
        """The region's peaks, and other binaries that were tried there and are nearly as good."""
        places, scores = (np.concatenate(part) for part in zip(*self._tried, strict=True))
        near = region.holds(places) & (np.abs(scores - peaks[0].score) <= PLAUSIBLE / peaks[0].exploring_power)
        tops = np.array([peak.unit for peak in peaks[: COVER // 2]])
        others = np.vstack([tops, places[near, : region.dimensions]])
        return np.vstack([tops, self.rng.choice(others, COVER - len(tops))])

    def as_peaks(self, unit: Real, scores: Real, times: Real) -> list[Peak]:
        signals = self.metric.signals(unit, np.sqrt(2 * scores), times)
        return [Peak(*fields) for fields in zip(unit, scores, times, *self.metric(unit), signals, strict=True)]

    def _seeds(self, filters: Filters, effort: Effort) -> tuple[Real, NDArray[np.intp], NDArray[np.intp], Real]:
        """Binaries, with the anchor and time bin of each, and the weight that its statistic gives each detector."""
        unit, ranges = self.bank.draw(effort.density, MASS_RANGES)

        def summarised(block: Filtered) -> tuple[Real, ...]:
            scores, _ = triggers(block.series, block.whitener, filters.grid, self._cells)
            return scores.sum(axis=3).max(axis=1), np.einsum("idbd->idb", scores).astype(np.float32)

        self.calls += len(unit)
        coincident, singles = map(np.concatenate, zip(*filters.map(summarised, self.space.binaries(unit)), strict=True))
        detectors = singles.shape[1]
        seeds = [
            (row, singles[row, :, time].argmax(), time, np.ones(detectors))
            for row, time in _best_apart(coincident, ranges, effort.coincident_seeds)
        ]
        seeds += [
            (row, detector, time, np.eye(detectors)[detector])
            for detector in range(detectors if detectors > 1 else 0)
            for row, time in _best_apart(singles[:, detector], ranges, effort.single_seeds)
        ]
        rows, anchors, times, weights = map(np.array, zip(*seeds, strict=True))
        return unit[rows], anchors, times, weights

    def _climb(
        self,
        unit: Real,
        anchors: NDArray[np.intp],
        bins: NDArray[np.intp],
        weights: Real,
        known: list[Peak] | None = None,
    ) -> list[Peak]:
        """One detector's seeds climb its own score first, which another's glitch cannot lead astray."""
        peaks = self._round(unit, self.metric(unit), anchors, bins, weights)
        for finalists in (14, 8, 4, 2):
            peaks = distinct(peaks, known or [])
            climbing, resting = peaks[:finalists], peaks[finalists:]
            if not climbing:
                break
            unit, scores, times, *metric = (
                np.array([getattr(peak, name) for peak in climbing])
                for name in ("unit", "scores", "times", "curvatures", "axes")
            )
            anchors = scores.argmax(axis=1)
            steps = (times - self.filters.origins)[np.arange(len(unit)), anchors] / self.filters.step
            bins = ((steps - 1) // self._cells).astype(np.intp)
            peaks = self._round(unit, tuple(metric), anchors, bins, np.ones_like(scores)) + resting
        return distinct(peaks, known or [])

    def _round(
        self, unit: Real, metric: tuple[Real, ...], anchors: NDArray[np.intp], bins: NDArray[np.intp], weights: Real
    ) -> list[Peak]:
        """Each generation tries steps of many lengths from each binary, and keeps the best."""
        climbers, dimensions, children = np.arange(len(unit)), unit.shape[1], unit.shape[1] + 3
        for _ in range(GENERATIONS):
            trials = self._steps(unit, *metric, children)
            scores, times, found = self._follow(
                trials.reshape(-1, dimensions),
                *np.repeat([anchors, bins], children, axis=1),
                np.repeat(weights, children, axis=0),
            )
            values = (scores.reshape(len(unit), children, -1) * weights[:, None]).sum(axis=2)
            best = children * climbers + values.argmax(axis=1)
            unit, bins = trials.reshape(-1, dimensions)[best], found[best]
        return self.as_peaks(unit, scores[best], times[best])

    def _steps(self, unit: Real, curvatures: Real, axes: Real, count: int) -> Real:
        """(binary, step, coordinate). The first step, and any that the prior forbids, is no step at all."""
        shape = (len(unit), count, 1)
        mismatch, reach = (np.exp(self.rng.uniform(*np.log(ends), shape)) for ends in ((0.03, 0.5), (0.03, 0.4)))
        moves = self.rng.standard_normal((*shape[:2], unit.shape[1])) / np.sqrt(
            curvatures[:, None] / mismatch**2 + reach**-2
        )
        moves[:, 0] = 0
        trials = np.clip(unit[:, None] + moves @ axes.transpose(0, 2, 1), MARGIN, 1 - MARGIN)
        allowed = self.space.allows(trials.reshape(-1, unit.shape[1])).reshape(shape)
        return np.where(allowed, trials, unit[:, None])

    def _follow(
        self, unit: Real, anchors: NDArray[np.intp], bins: NDArray[np.intp], weights: Real
    ) -> tuple[Real, Real, NDArray[np.intp]]:
        """The scores, times and bin of each binary's best trigger in or next to its bin."""
        filters, rows = self.filters, np.arange(len(unit))
        parts = filters.map(
            lambda block: triggers(block.series, block.whitener, filters.grid, self._cells), self.space.binaries(unit)
        )
        scores, steps = (np.concatenate(part)[rows, anchors] for part in zip(*parts, strict=True))
        near = np.abs(np.arange(scores.shape[1]) - bins[:, None]) <= 1
        found = np.where(near, (np.nan_to_num(scores, copy=False) * weights[:, None]).sum(axis=2), -1).argmax(axis=1)
        scores, times = scores[rows, found], filters.origins + steps[rows, found] * filters.step
        self._tried.append((np.hstack([unit, times]), scores.sum(axis=1)))
        self.calls += len(unit)
        return scores, times, found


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
