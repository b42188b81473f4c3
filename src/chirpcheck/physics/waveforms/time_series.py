"""From a time-domain waveform to a segment's frequencies."""

import numpy as np

from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_bins
from chirpcheck.physics.settings import Segment


def spectrum(samples: Real, first_time: float, rate: float, segment: Segment) -> Complex:
    """The Fourier transform from 0 Hz to the band's end, in steps of 1 / duration, with time counted from zero.

    A series that is longer than the segment is folded onto it, which gives its own transform at those frequencies,
    as a frequency-domain model does. Cutting it short would leave an edge that rings through the band.
    """
    size, stop = round(rate * segment.duration), band_bins(segment).stop
    folded = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size).sum(axis=0)
    return np.fft.rfft(folded)[:stop] / rate * np.exp(-2j * np.pi * first_time / segment.duration * np.arange(stop))
