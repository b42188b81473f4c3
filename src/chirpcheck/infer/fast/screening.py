"""Which peaks could hold weight, judged by a rough evidence that errs on the high side."""

from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from chirpcheck.infer.fast.marginal import FastLikelihood
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.infer.fast.pool import Pool
from chirpcheck.infer.fast.search import Search

NEGLIGIBLE = 6.0
"""A peak or a region this far below the total, in log evidence, holds a quarter of a percent."""
SHORTFALL = 0.03
"""The share of its score by which the search may have stopped short of a peak."""
SCREENING_SNR, BLOCKS, POINTS = 6.5, 4, 1024
"""At this SNR, so many points from the prior on the sky are enough to marginalise over it."""
NEAR_SECONDS = 0.008
WORST_OCCAM = -25.0
"""For a peak that none of those points could reach."""


class Screening:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._occam: dict[Peak, float] = {}

    def contenders(self, peaks: list[Peak], log_evidence: float | None = None) -> list[Peak]:
        """Those that could matter beside this evidence, or else beside a low guess at the best peak's."""
        peaks = sorted(peaks, key=lambda peak: -peak.height)
        if log_evidence is not None:
            return [peak for peak in peaks if self._could_reach(peak, log_evidence - NEGLIGIBLE)]
        best, *others = peaks
        # Each extrinsic parameter that the peak measures narrows as the temperature falls.
        guess = best.height + self._log_occam(best) + 2.5 * np.log(_screening_power(best))
        return [best, *self.contenders(others, guess)]

    def _could_reach(self, peak: Peak, log_evidence: float) -> bool:
        bound = (1 + SHORTFALL) * peak.score + peak.log_volume - self._search.space.cube.log_allowed
        return bound > log_evidence and bound + self._log_occam(peak) > log_evidence

    @cached_property
    def _pool(self) -> Pool:
        likelihood = FastLikelihood(self._search.filters, SCREENING_SNR, 1.0)
        return likelihood.pool(likelihood.space.prior, BLOCKS * POINTS)

    def _log_occam(self, peak: Peak) -> float:
        """What coherence and the priors on sky, time, phase and distance take from the tempered peak's score."""
        if peak not in self._occam:
            power, lead = _screening_power(peak), int(peak.scores.argmax())
            reach = np.where(np.arange(len(peak.times)) == lead, NEAR_SECONDS, np.inf)
            windows = np.column_stack([peak.times - reach, peak.times + reach])
            likelihood = FastLikelihood(self._search.filters.tempered(power, lead, windows), SCREENING_SNR, power)
            sums = likelihood(self._search.space.binaries(np.tile(peak.unit, (BLOCKS, 1))), self._pool, POINTS).sums
            log_marginal = logsumexp(sums.log_marginal) - np.log(BLOCKS)
            self._occam[peak] = float(np.clip(log_marginal - power * peak.score, WORST_OCCAM, 0))
        return self._occam[peak]


def _screening_power(peak: Peak) -> float:
    return SCREENING_SNR**2 / max(2 * peak.score, SCREENING_SNR**2)
