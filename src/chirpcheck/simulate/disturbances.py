"""Glitches and spectral lines, each scaled to its optimal SNR against the known PSD."""

from collections.abc import Iterable

import numpy as np

from chirpcheck.campaign.inject import Glitch, Line
from chirpcheck.errors import ChirpcheckError
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_frequencies
from chirpcheck.physics.settings import Segment
from chirpcheck.simulate.signals import optimal_snr
from chirpcheck.simulate.window import roll_off, segment_times, windowed_transform

TYPICAL_FREQUENCY = {"blip": 90.0, "sine_gaussian": 100.0, "scattered_light": 40.0}
BLIP_LOG_WIDTH = 0.6  # a blip's spectrum is near a Gaussian in log frequency (as in arXiv:2309.06594)
SINE_GAUSSIAN_QUALITY = 9.0
ARCH_SECONDS = 2.0


def glitch_at(glitch: Glitch, time: float, phase: float, psd: Real, segment: Segment) -> Complex:
    """`time` is in seconds from the segment's start."""
    frequencies = band_frequencies(segment)
    centre = glitch.frequency or float(np.clip(TYPICAL_FREQUENCY[glitch.kind], 1.5 * segment.f_low, segment.f_high))
    if glitch.kind == "scattered_light":
        return _scaled(_arch(centre, time, phase, segment), glitch.snr, psd, segment)
    if glitch.kind == "blip":
        amplitude = np.exp(-0.5 * (np.log(frequencies / centre) / BLIP_LOG_WIDTH) ** 2)
    else:
        amplitude = np.exp(-0.5 * (SINE_GAUSSIAN_QUALITY * (frequencies / centre - 1)) ** 2)
    return _scaled(amplitude * np.exp(1j * (phase - 2 * np.pi * frequencies * time)), glitch.snr, psd, segment)


def random_glitches(glitch: Glitch, psd: Real, segment: Segment, rng: np.random.Generator) -> Complex:
    """A Poisson process at the glitch's rate."""
    total = np.zeros(len(psd), complex)
    for time, phase in rng.random((rng.poisson((glitch.rate or 0) * segment.duration), 2)):
        total += glitch_at(glitch, time * segment.duration, 2 * np.pi * phase, psd, segment)
    return total


def spectral_lines(lines: Iterable[Line], psd: Real, segment: Segment, rng: np.random.Generator) -> Complex:
    """Sinusoids of random phase. They are windowed as recorded strain is, or they would leak across the band."""
    total = np.zeros(len(psd), complex)
    for line in lines:
        series = np.cos(2 * np.pi * (line.frequency * segment_times(segment) + rng.random()))
        total += _scaled(windowed_transform(series, segment, roll_off(segment)), line.snr, psd, segment)
    return total


def _arch(top_frequency: float, time: float, phase: float, segment: Segment) -> Complex:
    """Light off a swinging surface: the fringe frequency follows the surface's speed, up to a top and down again."""
    swing = np.clip(np.pi * (segment_times(segment) - time) / ARCH_SECONDS, -np.pi / 2, np.pi / 2)
    series = np.cos(swing) ** 2 * np.cos(2 * top_frequency * ARCH_SECONDS * np.sin(swing) + phase)
    return windowed_transform(series, segment, roll_off(segment))


def _scaled(strain: Complex, snr: float, psd: Real, segment: Segment) -> Complex:
    if not (unscaled := optimal_snr(strain, psd, segment.duration)):
        raise ChirpcheckError("a glitch or line has no power in the band")
    return strain * (snr / unscaled)
