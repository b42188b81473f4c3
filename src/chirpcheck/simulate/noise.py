"""Gaussian noise, known PSDs and PSD estimates."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from chirpcheck.campaign.settings import Detector
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.curves import detector_psd
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_bins, band_frequencies
from chirpcheck.physics.settings import Segment
from chirpcheck.physics.sites import Site


@lru_cache(maxsize=32)
def known_psd(name: str, detector: Detector, segment: Segment, inputs: Path) -> Real:
    """Infinite outside the detector's own band, which gives those bins no weight."""
    frequencies = band_frequencies(segment)
    psd, heard = np.full(len(frequencies), np.inf), Site.of(name, detector).hears(frequencies)
    if heard.sum() < 8:
        raise InputError(f"{name}'s band holds under 8 of the segment's bins", "widen it, or leave the detector out")
    psd[heard] = detector_psd(name, detector, inputs, frequencies[heard])
    psd.flags.writeable = False
    return psd


def gaussian_noise(psd: Real, segment: Segment, seed: int | Sequence[int]) -> Complex:
    """Bins are drawn in order from 0 Hz, so each keeps its value when the band or the sample rate changes."""
    bins = band_bins(segment)
    unit_normal = np.random.default_rng(seed).standard_normal(2 * bins.stop).view(complex)
    return unit_normal[bins] * np.sqrt(np.nan_to_num(psd, posinf=0) * segment.duration / 4)


def estimated_psd(segments: Iterable[Complex], average: str, duration: float) -> Real:
    """Welch's estimate with no overlap, so the mean of K is the PSD times chi-squared(2K) / 2K in each bin."""
    periodograms = np.array([2 / duration * np.abs(segment) ** 2 for segment in segments])
    if average == "mean":
        return np.asarray(periodograms.mean(axis=0))
    # The expected order statistics of a unit exponential give the median's bias.
    bias = np.median(np.cumsum(1 / np.arange(len(periodograms), 0, -1)))
    return np.asarray(np.median(periodograms, axis=0) / bias)
