"""Cuts the prior into boxes, so that peaks which need different skies, times and binnings are recovered apart.

The boxes tile the prior, so their evidences add up to its own wherever the cuts fall.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.metric import match
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.numerics.arrays import Real

MOST_REGIONS = 8
ALIKE = 0.7
"""Peaks with a better match over the network have much the same sky."""
HEARD_SNR = 5.5
HEARD_SECONDS, UNHEARD_SECONDS = 0.002, 0.02
"""How well a peak fixes the arrival time at a detector that hears it, and at one that does not."""


@dataclass(frozen=True)
class Region:
    """Bounds on each coordinate of the sampled space's cube, and then on the arrival time at each detector."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    dimensions: int

    @classmethod
    def whole(cls, dimensions: int, windows: Real) -> Self:
        return cls((*[0.0] * dimensions, *windows[:, 0]), (*[1.0] * dimensions, *windows[:, 1]), dimensions)

    @property
    def box(self) -> tuple[Real, Real]:
        return np.array(self.low[: self.dimensions]), np.array(self.high[: self.dimensions])

    @property
    def windows(self) -> Real:
        return np.column_stack([self.low, self.high])[self.dimensions :]

    def holds(self, points: Real) -> NDArray[np.bool_]:
        """Points of the cube, which may go on with arrival times."""
        size = points.shape[1]
        return np.asarray(((points >= self.low[:size]) & (points <= self.high[:size])).all(axis=1))

    def cut(self, axis: int, at: float) -> tuple[Self, Self]:
        low, high = ((*ends[:axis], at, *ends[axis + 1 :]) for ends in (self.low, self.high))
        return type(self)(self.low, high, self.dimensions), type(self)(low, self.high, self.dimensions)


def rivals(peaks: list[Peak]) -> list[Peak]:
    """Those that cannot share a region with the first."""
    first, *others = peaks
    return [peak for peak in others if (first.is_loud or peak.is_loud) and match(first.signal, peak.signal) < ALIKE]


def partition(whole: Region, peaks: list[Peak]) -> dict[Region, list[Peak]]:
    """The regions, and the peaks of each, keep the order of `peaks`. The earliest rivals are parted first."""
    regions = {whole: peaks}
    while len(regions) < MOST_REGIONS:
        contested = [(region, found[0]) for region, own in regions.items() if (found := rivals(own))]
        if not contested:
            break
        region, rival = min(contested, key=lambda pair: peaks.index(pair[1]))
        own = regions.pop(region)
        axis, at = _best_cut(own[0], rival)
        below, above = region.cut(axis, at)
        regions[below] = [peak for peak in own if _place(peak)[axis] < at]
        regions[above] = [peak for peak in own if _place(peak)[axis] >= at]
    return dict(sorted(regions.items(), key=lambda item: peaks.index(item[1][0])))


def _place(peak: Peak) -> Real:
    return np.r_[peak.unit, peak.times]


def _widths(peak: Peak) -> Real:
    spreads = np.sqrt(np.diag(peak.covariance(peak.exploring_power)))
    return np.r_[spreads, np.where(peak.snrs > HEARD_SNR, HEARD_SECONDS, UNHEARD_SECONDS)]


def _best_cut(first: Peak, second: Peak) -> tuple[int, float]:
    """Across the coordinate in which the two are most widths apart, at as many of its own widths from each."""
    gaps, widths = _place(second) - _place(first), _widths(first) + _widths(second)
    axis = int(np.abs(gaps / widths).argmax())
    share = np.clip(_widths(first)[axis] / widths[axis], 0.25, 0.75)
    return axis, float(_place(first)[axis] + share * gaps[axis])
