"""Distance and redshift in the campaign's cosmology. bilby's own conversions would use its global default."""

from collections.abc import Mapping
from typing import Any


def with_distance_and_redshift(parameters: Mapping[str, Any], cosmology: str) -> dict[str, Any]:
    """Values may be numbers or arrays. What is stated is kept."""
    from bilby.gw import conversion

    result = dict(parameters)
    if "redshift" not in result and "luminosity_distance" in result:
        result["redshift"] = conversion.luminosity_distance_to_redshift(result["luminosity_distance"], cosmology)
    if "redshift" not in result and "comoving_distance" in result:
        result["redshift"] = conversion.comoving_distance_to_redshift(result["comoving_distance"], cosmology)
    if "luminosity_distance" not in result and "redshift" in result:
        result["luminosity_distance"] = conversion.redshift_to_luminosity_distance(result["redshift"], cosmology)
    return result
