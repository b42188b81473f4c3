"""The sky position and time as detectors see them: bilby's `zenith`, `azimuth` and `H1_time`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bilby.gw.utils import zenith_azimuth_to_ra_dec

from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.network import Network, direction
from chirpcheck.physics.sites import SITES


@dataclass(frozen=True)
class SkyFrame:
    trigger_time: float
    baseline: tuple[str, str] | None = None
    """The zenith points along the line from the second of these detectors to the first."""

    def equatorial(self, zenith: float, azimuth: float) -> tuple[float, float]:
        assert self.baseline is not None
        return zenith_azimuth_to_ra_dec(
            zenith, azimuth, self.trigger_time, [SITES[name].bilby for name in self.baseline]
        )

    @cached_property
    def _axes(self) -> Real:
        """Taken from bilby's own conversion, whose azimuth has an origin of its own."""
        ra, dec = np.array([self.equatorial(*angles) for angles in ((np.pi / 2, 0), (np.pi / 2, np.pi / 2), (0, 0))]).T
        return direction(ra, dec)

    def angles(self, columns: Mapping[str, Real]) -> Columns:
        x, y, z = self._axes @ direction(columns["ra"], columns["dec"]).T
        return {"zenith": np.arccos(np.clip(z, -1, 1)), "azimuth": np.arctan2(y, x) % (2 * np.pi)}

    def delay(self, detector: str, columns: Mapping[str, Real]) -> Real:
        """The arrival time at the detector, less that at the geocentre."""
        return Network([SITES[detector]], self.trigger_time).delays(columns["ra"], columns["dec"])[:, 0]
