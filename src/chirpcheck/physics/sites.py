"""Where each detector is, and which way its arms point."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from chirpcheck.numerics.arrays import Real
from chirpcheck.physics.detectors import DETECTORS


@dataclass(frozen=True)
class Site:
    """PyCBC projects injections and bilby templates, so that each checks the other. Both are slow to import."""

    name: str
    """LAL's and PyCBC's."""

    @cached_property
    def bilby(self) -> Any:
        from bilby.gw.detector import get_empty_interferometer

        return get_empty_interferometer(DETECTORS[self.name].bilby_name or self.name)

    @cached_property
    def pycbc(self) -> Any:
        from pycbc.detector import Detector

        detector = Detector(self.name)
        detector.gmst_estimate = sidereal_angle  # PyCBC would extrapolate from 2015
        return detector

    @property
    def position(self) -> Real:
        """Metres, in the Earth's frame."""
        return self.bilby.geometry.vertex

    @property
    def tensor(self) -> Real:
        """(x x - y y) / 2, for unit vectors x and y along the arms."""
        return self.bilby.geometry.detector_tensor


SITES = {name: Site(name) for name in DETECTORS}


def sidereal_angle(gps_time: float) -> float:
    """Greenwich mean sidereal time, radians."""
    import numpy  # noqa: F401, I001  LAL's bindings crash the process unless NumPy is loaded before them.
    import lal

    return float(lal.GreenwichMeanSiderealTime(gps_time))
