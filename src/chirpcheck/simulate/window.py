"""From a time series to the band."""

import numpy as np

from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_bins
from chirpcheck.physics.settings import Segment

ROLL_OFF = 0.4


def roll_off(segment: Segment) -> float:
    """Seconds over which the window rises, and over which it falls."""
    return min(ROLL_OFF, segment.post_trigger / 2, segment.duration / 4)


def tukey_window(samples: int, duration: float, rise: float) -> Real:
    from scipy.signal.windows import tukey  # slow to import, and stationary simulated noise does not need it

    return np.asarray(tukey(samples, 2 * rise / duration, sym=False))


def windowed_transform(series: Real, segment: Segment, rise: float) -> Complex:
    """The series must span the segment, at any rate.

    The window's lost power is not made up. A signal in the flat part meets noise of the full PSD, so any
    correction would narrow the posterior.
    """
    windowed = series * tukey_window(len(series), segment.duration, rise)
    return np.asarray(np.fft.rfft(windowed)[band_bins(segment)] * segment.duration / len(series))


def segment_times(segment: Segment) -> Real:
    """Seconds from the segment's start."""
    return np.arange(round(segment.duration * segment.sample_rate)) / segment.sample_rate
