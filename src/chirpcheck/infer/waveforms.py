"""A campaign's waveform settings, in LALSimulation's terms."""

from collections.abc import Iterable
from typing import Any

import lal
import lalsimulation

from chirpcheck.campaign.settings import Segment, Waveform

TIME_DOMAIN_F_MAX = 2048.0
"""Time-domain waveforms are made at 4,096 Hz or more and then cut in frequency, so that the ringdown does not alias."""


def approximant_number(waveform: Waveform) -> int:
    return int(lalsimulation.GetApproximantFromString(waveform.approximant))


def is_frequency_domain(waveform: Waveform) -> bool:
    return bool(lalsimulation.SimInspiralImplementedFDApproximants(approximant_number(waveform)))


def highest_frequency(waveform: Waveform, segment: Segment) -> float:
    """The f_max to ask of LALSimulation. Its own multibanding depends on it, so injection and recovery share it."""
    nyquist = segment.sample_rate / 2
    return nyquist if is_frequency_domain(waveform) else max(nyquist, TIME_DOMAIN_F_MAX)


def signed_modes(modes: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted({(degree, sign * order) for degree, order in modes for sign in (1, -1)})


def lal_options(waveform: Waveform) -> Any:
    """A new lal.Dict. Tidal approximants write into theirs, so one must not serve two binaries with tides."""
    options = lal.CreateDict()
    for name, value in waveform.options.items():
        getattr(lalsimulation, f"SimInspiralWaveformParamsInsert{name}")(options, value)
    if waveform.modes is not None:
        modes = lalsimulation.SimInspiralCreateModeArray()
        for degree, order in signed_modes(waveform.modes):
            lalsimulation.SimInspiralModeArrayActivateMode(modes, degree, order)
        lalsimulation.SimInspiralWaveformParamsInsertModeArray(options, modes)
    return options
