"""The frequency bins that are analysed."""

import numpy as np
from numpy.typing import NDArray

from chirpcheck.physics.settings import Segment


def band_bins(segment: Segment) -> slice:
    """The bins from f_low to f_high, counted from 0 Hz. The Nyquist bin is real, so it is left out."""
    nyquist = round(segment.duration * segment.sample_rate / 2)
    first = int(np.ceil(segment.f_low * segment.duration - 1e-9))
    last = int(np.floor(segment.f_high * segment.duration + 1e-9))
    return slice(first, min(last + 1, nyquist))


def band_frequencies(segment: Segment) -> NDArray[np.float64]:
    bins = band_bins(segment)
    return np.arange(bins.start, bins.stop) / segment.duration
