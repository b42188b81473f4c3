"""The quantities that a prior's `Constraint` lines can bound."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chirpcheck.physics.conversions import every_form
from chirpcheck.physics.parameters import DETECTOR_TIMES, MASSES, PLACEMENT
from chirpcheck.physics.sky_frame import SkyFrame


@dataclass(frozen=True)
class ConstrainedQuantities:
    """A PriorDict's conversion function. bilby's default gives masses only, and ignores a bound on anything else.

    It adds what follows from the sample. The fast path asks about masses and about the sky at different times.
    """

    constrained: frozenset[str]
    fixed: Mapping[str, float]
    cosmology: str
    frame: SkyFrame

    def __call__(self, sample: Mapping[str, Any]) -> dict[str, Any]:
        values = {**sample, **{name: value for name, value in self.fixed.items() if name not in sample}}
        if self.constrained.difference(PLACEMENT) and not values.keys().isdisjoint(MASSES):
            values = every_form(values, self.cosmology)
        if "ra" in values and "dec" in values and not self.constrained.isdisjoint(PLACEMENT):
            sky = dict(zip(("ra", "dec"), np.broadcast_arrays(np.atleast_1d(values["ra"]), values["dec"]), strict=True))
            if self.frame.baseline:
                values |= self.frame.angles(sky)
            for name in self.constrained.intersection(DETECTOR_TIMES) if "geocent_time" in values else ():
                values[name] = values["geocent_time"] + self.frame.delay(DETECTOR_TIMES[name], sky)
        return values
