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
SAME_RATIOS = 0.95
"""The cosine between two peaks' SNRs in the detectors, above which they may be fits to the same thing."""
HARMONIC_SECONDS = 0.06
"""A template whose higher harmonic fits a signal can merge this long before or after it."""
HEARD_SNR = 5.5
HEARD_SECONDS, UNHEARD_SECONDS = 0.004, 0.02
"""How well a peak fixes the arrival time at a detector that hears it, and at one that does not."""
PRESSING = 0.015
"""A Gaussian that is cut two widths from its centre has this weight within a quarter of a width of the cut."""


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

    def is_pressed(self, places: Real, weights: Real, whole: "Region") -> bool:
        """Whether these samples crowd against a cut, and so belong to a mode that goes on beyond it."""
        reach = np.sqrt(weights @ (places - weights @ places) ** 2) / 4
        near_low = (places < self.low + reach) & np.not_equal(self.low, whole.low)
        near_high = (places > self.high - reach) & np.not_equal(self.high, whole.high)
        return bool(weights @ (near_low | near_high).any(axis=1) > PRESSING)

    def cut(self, axis: int, at: float) -> tuple[Self, Self]:
        low, high = ((*ends[:axis], at, *ends[axis + 1 :]) for ends in (self.low, self.high))
        return type(self)(self.low, high, self.dimensions), type(self)(low, self.high, self.dimensions)


@dataclass(frozen=True)
class Cutter:
    whole: Region
    free_amplitudes: bool
    """The search fits several components, so templates that are nothing alike can fit one and the same signal."""
    separation: float = 2.5
    """Widths that a cut keeps from the peaks on both sides. Nearer peaks share a region."""

    def rivals(self, peaks: list[Peak]) -> list[Peak]:
        """Those that should not share a region with the first."""
        return [peak for peak in peaks[1:] if self._cut_between(peaks[0], peak)]

    def partition(self, peaks: list[Peak]) -> dict[Region, list[Peak]]:
        """The regions, and the peaks of each, keep the order of `peaks`. The earliest rivals are parted first."""
        regions = {self.whole: peaks}
        while len(regions) < MOST_REGIONS:
            contested = [(region, found[0]) for region, own in regions.items() if (found := self.rivals(own))]
            if not contested:
                break
            region, rival = min(contested, key=lambda pair: peaks.index(pair[1]))
            own = regions.pop(region)
            ((axis, at),) = self._cut_between(own[0], rival)
            below, above = region.cut(axis, at)
            regions[below] = [peak for peak in own if _place(peak)[axis] < at]
            regions[above] = [peak for peak in own if _place(peak)[axis] >= at]
        return dict(sorted(regions.items(), key=lambda item: peaks.index(item[1][0])))

    def _cut_between(self, first: Peak, second: Peak) -> list[tuple[int, float]]:
        """None or one: across the coordinate in which the two are most widths apart."""
        if not (first.is_loud or second.is_loud) or match(first.signal, second.signal) > ALIKE:
            return []
        gaps, widths = _place(second) - _place(first), _widths(first) + _widths(second)
        apart = np.abs(gaps / widths)
        if self.free_amplitudes and first.snrs @ second.snrs > SAME_RATIOS * 2 * np.sqrt(first.score * second.score):
            apart[: self.whole.dimensions] = 0
            apart[np.abs(gaps) < HARMONIC_SECONDS] = 0
        if apart[axis := int(apart.argmax())] < self.separation:
            return []
        share = _widths(first)[axis] / widths[axis]
        return [(axis, float(_place(first)[axis] + np.clip(share, 0.1, 0.9) * gaps[axis]))]


def _place(peak: Peak) -> Real:
    return np.r_[peak.unit, peak.times]


def _widths(peak: Peak) -> Real:
    spreads = np.sqrt(np.diag(peak.covariance(peak.exploring_power)))
    return np.r_[spreads, np.where(peak.snrs > HEARD_SNR, HEARD_SECONDS, UNHEARD_SECONDS)]
