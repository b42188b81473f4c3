"""What the statistics need to know about parameters."""

import math

LIKELIHOOD = "log_likelihood"
SKY = "sky"
ALL = "all"
"""The stratum that holds a whole arm."""

LINEAR_ACCURACY = 0.2
"""The fraction by which a linear prediction may be off before it is flagged."""

PERIODS = dict.fromkeys(("ra", "phase", "phi_12", "phi_jl", "azimuth"), 2 * math.pi) | {"psi": math.pi}
POLAR = ("dec", "theta_jn", "cos_theta_jn", "iota", "tilt_1", "tilt_2", "cos_tilt_1", "cos_tilt_2", "zenith")

DERIVED = (
    "chirp_mass",
    "mass_ratio",
    "mass_1",
    "mass_2",
    "total_mass",
    "chirp_mass_source",
    "mass_1_source",
    "mass_2_source",
    "chi_eff",
    "chi_p",
    "lambda_tilde",
    "luminosity_distance",
    "viewing_angle",
)
"""Judged beside the sampled parameters, wherever the posterior lets them vary."""


def is_nuisance(name: str) -> bool:
    """Spline nodes of a calibration or discrepancy model, which are marginalised and not judged."""
    return name.startswith(("recalib_", "discrepancy_"))


def has_edges(name: str) -> bool:
    """An angle's range ends where its coordinate does, so those ends cut off no likelihood."""
    return name not in PERIODS and name not in POLAR and not is_nuisance(name)
