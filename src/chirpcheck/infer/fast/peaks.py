"""A local maximum of the search's statistic, and the Laplace approximation round it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from chirpcheck.infer.fast.metric import match
from chirpcheck.infer.sampling.mixture import Mixture
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.numerics.weights import normalised

EXPLORING_SNR = 16.0
"""A louder signal's likelihood is tempered to this SNR for exploration."""
SAME_PEAK = 8.0
"""Two fits are one peak if, at the exploring SNR, a signal at one loses less log likelihood than this at the other."""
CUBE_PRECISION = 12.0
"""One over the variance of a uniform coordinate."""


@dataclass(frozen=True, eq=False)
class Peak:
    unit: Real
    """The binary, in the sampled space's cube."""
    scores: Real
    times: Real
    """Each detector's own best log likelihood ratio, and its arrival time, counted as windows are."""
    curvatures: Real
    axes: Real
    """The metric's eigenvalues and eigenvectors."""
    signal: Complex

    @property
    def score(self) -> float:
        """The detectors are fitted apart, so it bounds the coherent log likelihood ratio from above."""
        return float(self.scores.sum())

    @property
    def snrs(self) -> Real:
        return np.sqrt(2 * self.scores)

    @property
    def is_loud(self) -> bool:
        """Louder than Gaussian noise gets, whose peaks all allow most of the sky."""
        return self.score > 24 + 4 * len(self.scores)

    @property
    def exploring_power(self) -> float:
        return EXPLORING_SNR**2 / max(2 * self.score, EXPLORING_SNR**2)

    @property
    def log_volume(self) -> float:
        """The share of the cube that the peak fills."""
        return float(-np.log1p(self.score * self.curvatures / np.pi).sum() / 2)

    @property
    def height(self) -> float:
        """Its log evidence, before the priors on sky, time, phase and distance take their share."""
        return self.score + self.log_volume

    def covariance(self, power: float) -> Real:
        return np.asarray(self.axes / (2 * power * self.score * self.curvatures + CUBE_PRECISION) @ self.axes.T)

    def is_same(self, other: "Peak") -> bool:
        return self.exploring_power * self.score * (1 - match(self.signal, other.signal) ** 2) < SAME_PEAK


def distinct(peaks: Iterable[Peak], known: Sequence[Peak] = ()) -> list[Peak]:
    """The best of each group of like peaks, best first, less those that are `known`."""
    kept: list[Peak] = []
    for peak in sorted(peaks, key=lambda peak: -peak.score):
        if not any(other.is_same(peak) for other in (*known, *kept)):
            kept.append(peak)
    return kept


def unresolved(peaks: Iterable[Peak]) -> str:
    snr = max(np.linalg.norm(peak.snrs) for peak in peaks)
    return f"a peak of SNR {snr:.1f} could be neither recovered nor ruled out"


def laplace_mixture(peaks: Sequence[Peak], power: float) -> Mixture:
    """Widened, and with shares that are much more even than the peaks' evidences, since those are rough."""
    shares = normalised(0.2 * np.array([power * peak.score + peak.log_volume for peak in peaks])) + 0.5 / len(peaks)
    roots = np.linalg.cholesky([peak.covariance(0.6 * power) for peak in peaks])
    return Mixture(shares / shares.sum(), np.array([peak.unit for peak in peaks]), np.asarray(roots, float))
