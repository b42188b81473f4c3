"""Distance and redshift in the campaign's cosmology. bilby's own conversions would use its global default."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

REDSHIFTS = np.geomspace(1e-9, 1e3, 1200)


@cache
def _splines(cosmology: str) -> dict[str, Callable[[Any], Any]]:
    """In the logarithms, and good to 1e-9. A root search for each sample would cost more than the recovery."""
    from bilby.gw.cosmology import get_cosmology  # slow to import, and most tables need no cosmology
    from scipy.interpolate import CubicSpline

    redshift, luminosity = np.log(REDSHIFTS), np.log(get_cosmology(cosmology).luminosity_distance(REDSHIFTS).value)
    return {
        "redshift": CubicSpline(redshift, luminosity, extrapolate=False),
        "luminosity_distance": CubicSpline(luminosity, redshift, extrapolate=False),
        "comoving_distance": CubicSpline(luminosity - np.log1p(REDSHIFTS), redshift, extrapolate=False),
    }


def _converted(name: str, value: Any, cosmology: str) -> Any:
    """The luminosity distance at a redshift, or the redshift at a distance. NaN beyond a redshift of 1,000."""
    spline: Any = _splines(cosmology)[name]
    anchor = np.maximum(value, np.exp(spline.x[0] + 1))  # nearer than this, Hubble's law holds
    return np.exp(spline(np.log(anchor))) * (value / anchor)


def with_distance_and_redshift(parameters: Mapping[str, Any], cosmology: str) -> dict[str, Any]:
    """Values may be numbers or arrays. What is stated is kept."""
    result = dict(parameters)
    for name in ("luminosity_distance", "comoving_distance"):
        if "redshift" not in result and name in result:
            result["redshift"] = _converted(name, result[name], cosmology)
    if "luminosity_distance" not in result and "redshift" in result:
        result["luminosity_distance"] = _converted("redshift", result["redshift"], cosmology)
    return result
