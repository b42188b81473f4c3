"""Conditioning recorded strain."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from chirpcheck.artifacts.plan import Stretch
from chirpcheck.campaign.recover import Analysis
from chirpcheck.campaign.settings import DetectorName
from chirpcheck.formats.detector_data.strain import Strain, read_strain
from chirpcheck.numerics.arrays import Complex
from chirpcheck.physics.band import band_frequencies
from chirpcheck.physics.settings import Segment
from chirpcheck.simulate.window import roll_off, tukey_window, windowed_transform

PADDING = 1.0  # seconds on each side of a segment, in which the high-pass filter settles
FILTER_ORDER = 8
CORNER = 0.7  # of f_low


@lru_cache(maxsize=4)
def recorded_strain(path: Path, name: str, channel: str | None) -> Strain:
    return read_strain(path, name, channel)


def on_source_segment(stretch: Stretch, name: DetectorName, analysis: Analysis, inputs: Path) -> Complex:
    strain = recorded_strain(inputs / stretch.file, name, analysis.detectors[name].channel)
    return conditioned(strain, stretch.start, analysis.segment, roll_off(analysis.segment))


def off_source_segments(stretch: Stretch, name: DetectorName, analysis: Analysis, inputs: Path) -> Iterator[Complex]:
    """With the window's lost power made up, so that their periodograms estimate the PSD itself."""
    strain = recorded_strain(inputs / stretch.file, name, analysis.detectors[name].channel)
    segment, rise = analysis.segment, roll_off(analysis.segment)
    power = np.mean(tukey_window(round(segment.duration * strain.sample_rate), segment.duration, rise) ** 2)
    for start in stretch.off_source:
        yield conditioned(strain, start, segment, rise) / np.sqrt(power)


def conditioned(strain: Strain, start: float, segment: Segment, rise: float) -> Complex:
    """The band of the segment that begins at GPS `start`. Cutting in frequency needs no resampling filter."""
    from scipy import signal  # slow to import, and simulated noise does not need it

    rate, frequencies = strain.sample_rate, band_frequencies(segment)
    first, padding = round((start - strain.start_time) * rate), int(PADDING * rate)
    padded = strain.samples[first - padding : first + round(segment.duration * rate) + padding]
    # Below the band the noise is 10^4 times louder, and would leak through the window.
    high_pass = signal.butter(FILTER_ORDER, CORNER * segment.f_low, "highpass", fs=rate, output="sos")
    filtered = signal.sosfiltfilt(high_pass, padded)[padding:-padding]
    gain = np.abs(signal.freqz_sos(high_pass, frequencies, fs=rate)[1]) ** 2
    late = first / rate - (start - strain.start_time)  # the segment may start between two samples
    return np.asarray(windowed_transform(filtered, segment, rise) / gain * np.exp(-2j * np.pi * late * frequencies))
