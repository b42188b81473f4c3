"""Projecting a binary's polarisations onto the detectors."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.physics.band import band_frequencies
from chirpcheck.physics.parameters import PROJECTION
from chirpcheck.physics.settings import Segment, Waveform
from chirpcheck.physics.sites import Site
from chirpcheck.physics.waveforms.models import waveform_model


def detector_signals(
    parameters: Mapping[str, float], waveform: Waveform, segment: Segment, sites: Iterable[Site], inputs: Path
) -> dict[str, Complex]:
    """The strain on the band, with time counted from the segment's start.

    `parameters` are a truth's: detector-frame component masses, spin sizes and angles, and a GPS time.
    """
    plus, cross = waveform_model(waveform, segment, inputs).signal(parameters)
    ra, dec, psi, time = (parameters[name] for name in PROJECTION)
    frequencies = band_frequencies(segment)
    signals = {}
    for site in sites:
        f_plus, f_cross = site.pycbc.antenna_pattern(ra, dec, psi, time)
        # The GPS times cancel first: added to one of them, the delay would be rounded to 0.2 microseconds.
        arrival = (time - segment.start_time) + site.pycbc.time_delay_from_earth_center(ra, dec, time)
        signals[site.name] = (f_plus * plus + f_cross * cross) * np.exp(-2j * np.pi * arrival * frequencies)
    return signals


def optimal_snr(strain: Complex, psd: Real, duration: float) -> float:
    return float(np.sqrt(4 / duration * np.sum(np.abs(strain) ** 2 / psd)))


def network_snr(signals: Mapping[str, Complex], psds: Mapping[str, Real], duration: float) -> float:
    return float(np.linalg.norm([optimal_snr(signal, psds[name], duration) for name, signal in signals.items()]))
