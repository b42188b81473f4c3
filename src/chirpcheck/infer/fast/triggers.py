"""The search's statistic: each detector's best matched-filter score in each bin of time, and what coincides with it."""

import numpy as np

from chirpcheck.infer.fast.arrival import TimeGrid, allowed_cells, coarse_scores
from chirpcheck.numerics.arrays import Complex, Real, Single
from chirpcheck.numerics.compiled import compiled, inlined


@inlined
def _peak(scores: Real, grid: TimeGrid, detector: int, start: int, stop: int) -> tuple[float, float]:
    """The best score in these cells and its place. A parabola through its neighbours finds a peak between cells."""
    first, end = allowed_cells(grid, detector)
    best = min(max(start, first), end - 1)
    for cell in range(best, min(stop, end)):
        if scores[detector, cell] > scores[detector, best]:
            best = cell
    here = scores[detector, best]
    if first < best < end - 1:
        before, after = scores[detector, best - 1], scores[detector, best + 1]
        if before < here > after:
            shift = (after - before) / (2 * (2 * here - before - after))
            return here + shift * (after - before) / 4, best + shift
    return here, float(best)


@compiled
def triggers(series: Single, whitener: Complex, grid: TimeGrid, cells: int) -> tuple[Real, Real]:
    """Scores and their times in steps, both (binary, anchor, bin, detector), for bins of this many `cells`.

    The anchor is the detector whose best time in the bin is taken. Each other one gives its best within light's reach.
    """
    detectors = series.shape[1]
    shape = (len(series), detectors, int(grid.bounds.max() / grid.stride) // cells + 1, detectors)
    scores, times = np.empty(shape), np.empty(shape)
    for binary in range(len(series)):
        coarse = coarse_scores(series[binary], whitener[binary], grid)
        for anchor in range(detectors):
            for row in range(shape[2]):
                score, at = _peak(coarse, grid, anchor, row * cells, (row + 1) * cells)
                for detector in range(detectors):
                    first, last = grid.reach[anchor, detector, 0], grid.reach[anchor, detector, 1]
                    found = score, at
                    if detector != anchor:
                        found = _peak(coarse, grid, detector, round(at) + first, round(at) + last + 1)
                    scores[binary, anchor, row, detector] = found[0]
                    times[binary, anchor, row, detector] = 1 + found[1] * grid.stride + grid.stride // 2
    return scores, times
