"""Smooth densities of weighted samples, and the contours of their credible regions."""

from dataclasses import dataclass

import numpy as np

from chirpcheck.numerics.arrays import Real
from chirpcheck.report.samples import quantiles

CREDIBLE = (0.9, 0.5)
BINS = {1: 160, 2: 96}
NEIGHBOURS = {1: 0.6, 2: 0.4}
"""Scott's rule would give 0.6 and 0.25. Contours can afford more smoothing, since the samples set their levels."""
PROBES, MOST_NEIGHBOURS = 40, 1000
TAIL, MARGIN = 5e-4, 0.12
STEEP = 0.4
"""Of the two gaps between the quantiles in `_ends`, the outer is 0.18 of the inner at a wall, and 1 in a Gaussian."""


def _ends(values: Real, weights: Real, has_walls: bool) -> list[float]:
    """Past the samples where they thin out, and at the last one where they stop at a wall, as at a prior's edge."""
    low, high = quantiles(values, weights, TAIL, 0.03, 0.2, 1 - TAIL, 0.97, 0.8).reshape(2, 3)
    margin = MARGIN * (high[0] - low[0]) or max(1e-9 * abs(low[0]), 1e-300)
    is_wall = [has_walls and abs(outer - near) < STEEP * abs(near - far) for outer, near, far in (low, high)]
    return [low[0] - margin * (not is_wall[0]), high[0] + margin * (not is_wall[1])]


def _bandwidth(points: Real, weights: Real) -> float:
    """From the distances between neighbours, so that narrow modes stay narrow."""
    dimensions, size = points.shape[1], 1 / (weights @ weights)
    count = min(MOST_NEIGHBOURS, len(points))
    even = points[np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) / count)]
    share = size ** (-dimensions / (dimensions + 4)) * NEIGHBOURS[dimensions]
    distances = np.linalg.norm(even[:: max(count // PROBES, 1), None] - even, axis=-1)
    return float(np.median(np.quantile(distances, share, axis=1)))


@dataclass(frozen=True)
class Density:
    axes: list[Real]
    values: Real
    levels: Real
    """Rising: the densities above which each CREDIBLE share of the posterior lies."""


def density(columns: list[Real], weights: Real, *, is_round: bool = False) -> Density:
    """In one or two dimensions. The kernel follows the samples' covariance, or is round, as on the sky."""
    points, weights, bins = np.column_stack(columns), weights / weights.sum(), BINS[len(columns)]
    ends = np.array([_ends(column, weights, not is_round) for column in columns])
    span = np.diff(ends).ravel()
    step = (np.full_like(span, span.max()) if is_round else span) / bins
    start = ends.mean(axis=1) - step * (bins - 1) / 2
    points = (points - start) / step

    spread = np.eye(len(columns)) if is_round else np.atleast_2d(np.cov(points.T, aweights=weights, ddof=0))
    spread += 1e-6 * np.eye(len(columns))
    width = _bandwidth(points @ np.linalg.cholesky(np.linalg.inv(spread)), weights)
    precision = np.linalg.inv(width**2 * spread + 0.5 * np.eye(len(columns)))  # never finer than the grid
    shape, every = [2 * bins] * len(columns), range(len(columns))
    offsets = np.stack(np.meshgrid(*(np.fft.fftfreq(size, 1 / size) for size in shape), indexing="ij"), axis=-1)
    kernel = np.fft.rfftn(np.exp(-0.5 * ((offsets @ precision) * offsets).sum(axis=-1)))

    is_inside = (np.abs(points - (bins - 1) / 2) < bins / 2 + 0.1).all(axis=1)
    cells, weights = tuple(points[is_inside].round().astype(int).clip(0, bins - 1).T), weights[is_inside]
    counts = np.zeros([bins] * len(columns))
    np.add.at(counts, cells, weights)
    smoothed, room = (
        np.fft.irfftn(np.fft.rfftn(grid, shape, every) * kernel, shape, every)[(slice(bins),) * len(columns)]
        for grid in (counts, np.ones_like(counts))
    )
    # Each level holds its share of the samples, however much the kernel has widened them. A sample's own kernel is
    # left out, or regions would hold too few of a second draw.
    others = (smoothed[cells] - weights) / room[cells]
    values = np.maximum(smoothed / room, 0)
    levels = np.maximum(quantiles(others, weights, *(1 - np.array(CREDIBLE))), 1e-4 * values.max())
    return Density([first + size * np.arange(bins) for first, size in zip(start, step, strict=True)], values, levels)
