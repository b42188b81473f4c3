"""Projecting a binary's polarisations onto the detectors."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import lal
import numpy as np

from chirpcheck.artifacts.observation import band_frequencies
from chirpcheck.campaign.settings import Segment, Waveform
from chirpcheck.infer.arrays import Complex, Real
from chirpcheck.simulate.polarisations import polarisations


@cache
def site(name: str) -> Any:
    from pycbc.detector import Detector  # slow to import, and a plan seldom needs it

    detector = Detector(name)
    detector.gmst_estimate = lal.GreenwichMeanSiderealTime  # PyCBC would extrapolate from 2015
    return detector


def detector_signals(
    parameters: Mapping[str, float], waveform: Waveform, segment: Segment, detectors: Iterable[str], inputs: Path
) -> dict[str, Complex]:
    """The strain on the band, with time counted from the segment's start.

    `parameters` are a truth's: detector-frame component masses, spin sizes and angles, and a GPS time.
    """
    plus, cross = polarisations(parameters, waveform, segment, inputs)
    ra, dec, psi, time = (parameters[name] for name in ("ra", "dec", "psi", "geocent_time"))
    frequencies = band_frequencies(segment)
    signals = {}
    for name in detectors:
        f_plus, f_cross = site(name).antenna_pattern(ra, dec, psi, time)
        # The GPS times cancel first: added to one of them, the delay would be rounded to 0.2 microseconds.
        arrival = (time - segment.start_time) + site(name).time_delay_from_earth_center(ra, dec, time)
        signals[name] = (f_plus * plus + f_cross * cross) * np.exp(-2j * np.pi * arrival * frequencies)
    return signals


def optimal_snr(strain: Complex, psd: Real, duration: float) -> float:
    return float(np.sqrt(4 / duration * np.sum(np.abs(strain) ** 2 / psd)))


def network_snr(signals: Mapping[str, Complex], psds: Mapping[str, Real], duration: float) -> float:
    return float(np.linalg.norm([optimal_snr(signal, psds[name], duration) for name, signal in signals.items()]))
