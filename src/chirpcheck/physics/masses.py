"""The measures of a binary's two masses, for numbers and for arrays."""

from typing import Any


def mass_measures(mass_1: Any, mass_2: Any) -> dict[str, Any]:
    total = mass_1 + mass_2
    eta = mass_1 * mass_2 / total**2
    return {
        "mass_1": mass_1,
        "mass_2": mass_2,
        "chirp_mass": total * eta**0.6,
        "mass_ratio": mass_2 / mass_1,
        "total_mass": total,
        "symmetric_mass_ratio": eta,
    }


def mass_ratio_of(symmetric_mass_ratio: float) -> float:
    asymmetry = max(0.0, 1 - 4 * symmetric_mass_ratio) ** 0.5
    return (1 - asymmetry) / (1 + asymmetry)
