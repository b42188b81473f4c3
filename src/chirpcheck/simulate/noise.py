"""Gaussian noise, known PSDs and PSD estimates."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from chirpcheck.campaign.settings import Detector
from chirpcheck.formats.detector_data.curves import detector_psd
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_bins, band_frequencies
from chirpcheck.physics.settings import Segment


@lru_cache(maxsize=32)
def known_psd(name: str, detector: Detector, segment: Segment, inputs: Path) -> Real:
    psd = detector_psd(name, detector, inputs, band_frequencies(segment))
    psd.flags.writeable = False
    return psd


def gaussian_noise(psd: Real, segment: Segment, seed: int | Sequence[int]) -> Complex:
    """Bins are drawn in order from 0 Hz, so each keeps its value when the band or the sample rate changes."""
    bins = band_bins(segment)
    unit_normal = np.random.default_rng(seed).standard_normal(2 * bins.stop).view(complex)
    return unit_normal[bins] * np.sqrt(psd * segment.duration / 4)


def estimated_psd(segments: Iterable[Complex], average: str, duration: float) -> Real:
    """Welch's estimate with no overlap, so the mean of K is the PSD times chi-squared(2K) / 2K in each bin."""
    periodograms = np.array([2 / duration * np.abs(segment) ** 2 for segment in segments])
    if average == "mean":
        return np.asarray(periodograms.mean(axis=0))
    # The expected order statistics of a unit exponential give the median's bias.
    bias = np.median(np.cumsum(1 / np.arange(len(periodograms), 0, -1)))
    return np.asarray(np.median(periodograms, axis=0) / bias)
