"""A warp of the unit cube that magnifies the place where the search found the signal.

A light binary's chirp mass is a needle in its prior, which a nested sampler finds late, or never.
"""

import numpy as np

from chirpcheck.numerics.arrays import Real

NEEDLE = 0.03
"""Wider coordinates are left alone."""


class Zoom:
    """Each factor of ten in the distance from `centres`, down to `widths`, gets the same share of the cube.

    The cube is mapped onto the box from `low` to `high`.
    """

    def __init__(self, centres: Real, widths: Real, low: Real, high: Real) -> None:
        self._low, self._sides = low, high - low
        centres, widths = (centres - low) / self._sides, widths / self._sides
        self._axes = np.flatnonzero(widths < NEEDLE)
        self._centres, self._widths = centres[self._axes], np.maximum(widths[self._axes], 1e-7)
        self._start = np.arcsinh(-self._centres / self._widths)
        self._span = np.arcsinh((1 - self._centres) / self._widths) - self._start

    def __call__(self, points: Real) -> tuple[Real, Real]:
        """The points in the plain cube, and the log of the Jacobian."""
        unit, angles = points.copy(), self._start + self._span * points[:, self._axes]
        unit[:, self._axes] = np.clip(self._centres + self._widths * np.sinh(angles), 0, 1)
        log_jacobians = np.log(self._widths * self._span * np.cosh(angles)).sum(axis=1) + np.log(self._sides).sum()
        return self._low + self._sides * unit, log_jacobians
