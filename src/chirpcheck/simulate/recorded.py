"""Conditioning recorded strain."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from chirpcheck.artifacts.plan import Stretch
from chirpcheck.campaign.recover import Analysis
from chirpcheck.campaign.settings import DetectorName
from chirpcheck.formats.detector_data.strain import Strain, joined, read_strain
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_frequencies
from chirpcheck.physics.settings import Segment
from chirpcheck.simulate.window import roll_off, tukey_window, windowed_transform

PADDING = 1.0  # seconds on each side of a segment, in which the high-pass filter settles
FILTER_ORDER = 8
CORNER = 0.7  # of f_low


@lru_cache(maxsize=4)
def _joined(paths: tuple[Path, ...], name: str, channel: str | None) -> Strain:
    return joined([read_strain(path, name, channel) for path in paths])


def recorded_strain(files: Sequence[str], name: DetectorName, analysis: Analysis, inputs: Path) -> Strain:
    return _joined(tuple(inputs / file for file in files), name, analysis.detectors[name].channel)


def on_source_segment(stretch: Stretch, name: DetectorName, analysis: Analysis, inputs: Path) -> Complex:
    strain = recorded_strain(stretch.files, name, analysis, inputs)
    return conditioned(strain, stretch.start, analysis.segment, roll_off(analysis.segment))


def off_source_segments(stretch: Stretch, name: DetectorName, analysis: Analysis, inputs: Path) -> Iterator[Complex]:
    """With the window's lost power made up, so that their periodograms estimate the PSD itself."""
    strain = recorded_strain(stretch.files, name, analysis, inputs)
    segment, rise = analysis.segment, roll_off(analysis.segment)
    power = np.mean(tukey_window(round(segment.duration * strain.sample_rate), segment.duration, rise) ** 2)
    for start in stretch.off_source:
        yield conditioned(strain, start, segment, rise) / np.sqrt(power)


def _padded(samples: Real, first: int, stop: int, padding: int) -> Real:
    """Where the recording ends sooner, it is continued by a ramp to zero.

    In GWOSC's strain that changes a 4 s segment by an SNR of 0.4 at most, and a window without the filter by up to 6.
    """
    before, after = samples[max(0, first - padding) : first][::-1], samples[stop : stop + padding]
    lead, tail = (int(np.cumprod(np.isfinite(side)).sum()) for side in (before, after))
    return np.pad(samples[first - lead : stop + tail], (padding - lead, padding - tail), "linear_ramp")


def conditioned(strain: Strain, start: float, segment: Segment, rise: float) -> Complex:
    """The band of the segment that begins at GPS `start`. Cutting in frequency needs no resampling filter."""
    from scipy import signal  # slow to import, and simulated noise does not need it

    rate, frequencies = strain.sample_rate, band_frequencies(segment)
    first, padding = round((start - strain.start_time) * rate), int(PADDING * rate)
    padded = _padded(strain.samples, first, first + round(segment.duration * rate), padding)
    # Below the band the noise is 10^4 times louder, and would leak through the window.
    high_pass = signal.butter(FILTER_ORDER, CORNER * segment.f_low, "highpass", fs=rate, output="sos")
    filtered = signal.sosfiltfilt(high_pass, padded)[padding:-padding]
    gain = np.abs(signal.freqz_sos(high_pass, frequencies, fs=rate)[1]) ** 2
    late = first / rate - (start - strain.start_time)  # the segment may start between two samples
    return np.asarray(windowed_transform(filtered, segment, rise) / gain * np.exp(-2j * np.pi * late * frequencies))
