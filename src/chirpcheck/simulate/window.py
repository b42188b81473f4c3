"""From a time series to the band."""

import numpy as np

from chirpcheck.artifacts.observation import band_bins
from chirpcheck.campaign.settings import Segment
from chirpcheck.infer.arrays import Complex, Real

ROLL_OFF = 0.4


def roll_off(segment: Segment) -> float:
    """Seconds over which the window rises, and over which it falls."""
    return min(ROLL_OFF, segment.post_trigger / 2, segment.duration / 4)


def tukey_window(samples: int, duration: float, rise: float) -> Real:
    times = np.arange(samples) * duration / samples
    from_edge = np.minimum(times, duration - times)
    return np.asarray(np.sin(np.pi / 2 * np.minimum(from_edge / rise, 1)) ** 2)


def windowed_transform(series: Real, segment: Segment, rise: float) -> Complex:
    """The series must span the segment, at any rate.

    The window's lost power is not made up. A signal in the flat part meets noise of the full PSD, so any
    correction would narrow the posterior (Talbot et al., arXiv:2508.11091).
    """
    windowed = series * tukey_window(len(series), segment.duration, rise)
    return np.asarray(np.fft.rfft(windowed)[band_bins(segment)] * segment.duration / len(series))


def segment_times(segment: Segment) -> Real:
    """Seconds from the segment's start."""
    return np.arange(round(segment.duration * segment.sample_rate)) / segment.sample_rate
