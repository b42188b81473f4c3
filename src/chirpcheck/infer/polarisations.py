"""bilby's polarisations on every bin of the band."""

from collections.abc import Mapping

import numpy as np
from bilby.gw.source import lal_binary_neutron_star

from chirpcheck.artifacts.observation import band_bins
from chirpcheck.campaign.settings import Segment, Waveform
from chirpcheck.infer.arrays import Complex
from chirpcheck.infer.waveforms import highest_frequency, lal_options


class Polarisations:
    def __init__(self, waveform: Waveform, segment: Segment) -> None:
        self._waveform = waveform
        self._bins = band_bins(segment)
        self._grid = np.arange(self._bins.stop) / segment.duration
        self._arguments = {
            "waveform_approximant": waveform.approximant,
            "reference_frequency": segment.f_ref,
            "minimum_frequency": segment.f_low,
            "maximum_frequency": highest_frequency(waveform, segment),
            "catch_waveform_errors": True,
        }

    def __call__(self, binary: Mapping[str, float]) -> Complex:
        """Plus and cross, or NaN for a binary outside the approximant's domain. Black holes have zero tides."""
        options = lal_options(self._waveform)
        made = lal_binary_neutron_star(self._grid, **binary, **self._arguments, lal_waveform_dictionary=options)
        if made is None:
            return np.full((2, self._bins.stop - self._bins.start), np.nan, complex)
        return np.array([made["plus"][self._bins], made["cross"][self._bins]])
