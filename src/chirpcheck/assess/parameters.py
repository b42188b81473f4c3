"""What the statistics need to know about parameters."""

from chirpcheck.physics.parameters import PERIODS, REGISTRY, Use, names_for

LIKELIHOOD = "log_likelihood"
SKY = "sky"
CORRELATIONS = "correlations"
EVIDENCE = "log_bayes_factor"
COHERENT = "coherent_snr"
ALL = "all"
"""The stratum that holds a whole arm."""

FEWEST_TO_SPLIT = 20
"""Injections. Fewer are each judged on their own, and more in strata."""

MISSED_MODE_CHANCE = 1e-4
"""A bound on how often a right posterior is flagged as having missed a mode."""

LINEAR_ACCURACY = 0.2
"""The fraction by which a linear prediction may be off before it is flagged."""

DERIVED = names_for(Use.JUDGED)
"""Judged beside the sampled parameters, wherever the posterior lets them vary."""


def is_nuisance(name: str) -> bool:
    """Spline nodes of a calibration or discrepancy model, which are marginalised and not judged."""
    return name.startswith(("recalib_", "discrepancy_"))


def has_edges(name: str) -> bool:
    """An angle's range ends where its coordinate does, so those ends cut off no likelihood."""
    return not (name in PERIODS or (name in REGISTRY and REGISTRY[name].is_polar) or is_nuisance(name))
