"""From the bank's seeds to local maxima of the search's statistic, by random steps that the metric shapes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.bank import MARGIN
from chirpcheck.infer.fast.filters import Filters
from chirpcheck.infer.fast.metric import Metric
from chirpcheck.infer.fast.peaks import Peak, distinct
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.fast.triggers import triggers
from chirpcheck.numerics.arrays import Real

BIN_SECONDS = 0.01
GENERATIONS = 4
"""In each round, after which the metric is renewed and like peaks are merged."""
FINALISTS = (14, 8, 4, 2)
"""The peaks that go on in each round after the first."""
MISMATCHES, REACHES = (0.03, 0.5), (0.03, 0.4)
"""The range of a step's length by the metric, and of its length in the cube where the metric is flat."""


class Seeds(NamedTuple):
    unit: Real
    anchors: NDArray[np.intp]
    bins: NDArray[np.intp]
    """The detector, and the bin of time there, whose trigger each follows."""
    weights: Real
    """(seed, detector): of each detector's score in what it climbs."""


class Climber:
    def __init__(self, space: SampledSpace, metric: Metric, filters: Filters) -> None:
        self._space, self._metric, self._filters, self._rng = space, metric, filters, filters.problem.rng
        self.cells = max(round(BIN_SECONDS / filters.step), 1)
        self.tried: list[tuple[Real, Real]] = []
        """Each binary with its arrival times, and its coincident score."""

    def climb(self, seeds: Seeds, known: list[Peak]) -> list[Peak]:
        """One detector's seeds climb its own score first, which another's glitch cannot lead astray."""
        peaks = distinct(self._round(seeds, *self._metric(seeds.unit)), known)
        for finalists in FINALISTS:
            if not (climbing := peaks[:finalists]):
                break
            fields = [(peak.unit, peak.scores, peak.times, peak.curvatures, peak.axes) for peak in climbing]
            unit, scores, times, curvatures, axes = map(np.array, zip(*fields, strict=True))
            anchors = scores.argmax(axis=1)
            steps = (times - self._filters.origins)[np.arange(len(unit)), anchors] / self._filters.step
            seeds = Seeds(unit, anchors, ((steps - 1) // self.cells).astype(np.intp), np.ones_like(scores))
            peaks = distinct(self._round(seeds, curvatures, axes) + peaks[finalists:], known)
        return peaks

    def as_peaks(self, unit: Real, scores: Real, times: Real) -> list[Peak]:
        signals = self._metric.signals(unit, np.sqrt(2 * scores), times)
        return [Peak(*fields) for fields in zip(unit, scores, times, *self._metric(unit), signals, strict=True)]

    def _round(self, seeds: Seeds, curvatures: Real, axes: Real) -> list[Peak]:
        """Each generation tries steps of many lengths from each binary, and keeps the best."""
        count, children = len(seeds.unit), seeds.unit.shape[1] + 3
        for _ in range(GENERATIONS):
            inherited = Seeds._make(np.repeat(field, children, axis=0) for field in seeds)
            trials = inherited._replace(unit=self._steps(seeds.unit, curvatures, axes, children))
            scores, times, bins = self._follow(trials)
            heights = (scores * trials.weights).sum(axis=1).reshape(count, children)
            best = children * np.arange(count) + heights.argmax(axis=1)
            seeds = seeds._replace(unit=trials.unit[best], bins=bins[best])
        return self.as_peaks(seeds.unit, scores[best], times[best])

    def _steps(self, unit: Real, curvatures: Real, axes: Real, count: int) -> Real:
        """`count` rows for each binary. The first step, and any that the prior forbids, is no step at all."""
        shape, dimensions = (len(unit), count), unit.shape[1]
        mismatch, reach = (
            np.exp(self._rng.uniform(np.log(low), np.log(high), (*shape, 1))) for low, high in (MISMATCHES, REACHES)
        )
        precisions = curvatures[:, None] / mismatch**2 + reach**-2
        moves = self._rng.standard_normal((*shape, dimensions)) / np.sqrt(precisions)
        moves[:, 0] = 0
        trials = np.clip(unit[:, None] + moves @ axes.transpose(0, 2, 1), MARGIN, 1 - MARGIN).reshape(-1, dimensions)
        return np.where(self._space.allows(trials)[:, None], trials, np.repeat(unit, count, axis=0))

    def _follow(self, seeds: Seeds) -> tuple[Real, Real, NDArray[np.intp]]:
        """The scores, times and bin of each binary's best trigger in or next to its bin."""
        filters, rows, binaries = self._filters, np.arange(len(seeds.unit)), self._space.binaries(seeds.unit)
        parts = filters.map(lambda block: triggers(block.series, block.whitener, filters.grid, self.cells), binaries)
        scores, steps = (np.nan_to_num(np.concatenate(part)[rows, seeds.anchors]) for part in zip(*parts, strict=True))
        near = np.abs(np.arange(scores.shape[1]) - seeds.bins[:, None]) <= 1
        bins = np.where(near, (scores * seeds.weights[:, None]).sum(axis=2), -1).argmax(axis=1)
        scores, times = scores[rows, bins], filters.origins + steps[rows, bins] * filters.step
        self.tried.append((np.hstack([seeds.unit, times]), scores.sum(axis=1)))
        return scores, times, bins
