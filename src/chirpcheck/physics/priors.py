"""Questions that planning, inference and the statistics ask of a bilby prior."""

from collections.abc import Mapping, Sequence

import numpy as np
from bilby.core.prior import Constraint, Cosine, Prior, PriorDict, Uniform
from scipy.stats import qmc

from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.parameters import EXTRINSIC, PLACEMENT, PRECESSION

NEGLIGIBLE = 1e-12


def free_names(priors: PriorDict) -> list[str]:
    return sorted(name for name, prior in priors.items() if not isinstance(prior, Constraint) and not prior.is_fixed)


def fixed_values(priors: PriorDict) -> dict[str, float]:
    return {
        name: float(prior.peak)
        for name, prior in sorted(priors.items())
        if not isinstance(prior, Constraint) and prior.is_fixed
    }


def constraint_names(priors: PriorDict) -> list[str]:
    return [name for name, prior in priors.items() if isinstance(prior, Constraint)]


def is_joint(priors: PriorDict) -> bool:
    """Some parameter's prior depends on another parameter."""
    return any(hasattr(prior, "condition_func") or hasattr(prior, "dist") for prior in priors.values())


def distance_obstacle(priors: PriorDict) -> str | None:
    """Why distance cannot be integrated out on its own, if so."""
    constraints = set(constraint_names(priors))
    if is_joint(priors):
        return "the prior ties parameters to each other"
    if "luminosity_distance" not in priors.keys() - constraints or any(name.endswith("_source") for name in priors):
        return "the prior is not in luminosity distance and detector-frame masses"
    if tied := sorted(constraints.intersection(EXTRINSIC).difference(PLACEMENT)):
        return f"the prior has a constraint on {tied[0]}"
    return None


def support(prior: Prior) -> tuple[float, float]:
    """Finite bounds that leave out next to nothing."""
    if prior.is_fixed:
        return float(prior.peak), float(prior.peak)
    low = prior.minimum if np.isfinite(prior.minimum) else prior.rescale(NEGLIGIBLE)
    high = prior.maximum if np.isfinite(prior.maximum) else prior.rescale(1 - NEGLIGIBLE)
    return float(low), float(high)


def spans(prior: Prior, width: float) -> bool:
    """Files often give pi to a few digits."""
    return bool(abs(prior.maximum - prior.minimum - width) < 1e-4 * width)


def is_periodic(prior: Prior, period: float = 2 * np.pi) -> bool:
    """Uniform over one period."""
    return isinstance(prior, Uniform) and spans(prior, period)


def wrapped(angles: Real, prior: Prior) -> Real:
    """Into the range of a periodic prior."""
    return np.asarray(prior.minimum + (angles - prior.minimum) % prior.width)


def is_isotropic(priors: PriorDict) -> bool:
    return is_periodic(priors["ra"]) and isinstance(priors["dec"], Cosine) and spans(priors["dec"], np.pi)


def allows_precession(priors: PriorDict) -> bool:
    fixed = fixed_values(priors)

    def is_aligned(name: str) -> bool:
        if fixed.get(f"a_{name[-1]}") == 0:
            return True
        aligned = (-1, 1) if name.startswith("cos_") else (0, np.pi) if name.startswith("tilt") else (0,)
        return fixed.get(name) in aligned

    return any(name in priors and not is_aligned(name) for name in PRECESSION)


def at_quantiles(priors: PriorDict, names: Sequence[str], quantiles: Real) -> Columns:
    """Every free and fixed parameter. `quantiles` has a row for each point, and a column for each of `names`.

    Given arrays, `rescale` of bilby 2.8's ConditionalPriorDict, and so of its BBHPriorDict, returns the last
    parameter's values for every parameter. So a dictionary is only ever asked for one point.
    """
    free = free_names(priors)
    unit = quantiles[:, [list(names).index(name) for name in free]]
    if is_joint(priors):
        columns = list(np.array([priors.rescale(free, point.tolist()) for point in unit], float).T)
    else:
        columns = [priors[name].rescale(np.ascontiguousarray(unit[:, index])) for index, name in enumerate(free)]
    values = dict(zip(free, columns, strict=True)) | fixed_values(priors)
    return heavier_first(priors, {name: np.zeros(len(quantiles)) + values[name] for name in sorted(values)})


def unordered_masses(priors: PriorDict) -> tuple[str, str] | None:
    """The names of the two component masses, if both are free and the second can be the heavier."""
    ratio = priors.get("mass_ratio")
    for first, second in (("mass_1", "mass_2"), ("mass_1_source", "mass_2_source")):
        if all(
            name in priors and not (isinstance(priors[name], Constraint) or priors[name].is_fixed)
            for name in (first, second)
        ):
            overlap = priors[second].maximum > priors[first].minimum
            return (
                (first, second) if overlap and (ratio is None or ratio.maximum > 1) and not is_joint(priors) else None
            )
    return None


def heavier_first(priors: PriorDict, columns: Columns) -> Columns:
    """Fold a prior with unordered masses. The bodies' other priors are alike, so the prior on binaries stays."""
    if (pair := unordered_masses(priors)) is None or pair[0] not in columns:
        return columns
    both = [columns[name] for name in pair]
    return columns | {pair[0]: np.maximum(*both), pair[1]: np.minimum(*both)}


def log_placement_weight(priors: PriorDict, columns: Mapping[str, Real]) -> Real | float:
    """The log of the prior with its constraints on sky and time over the prior without them, each normalised."""
    bounded = [name for name in constraint_names(priors) if name in PLACEMENT]
    if not bounded:
        return 0.0

    def inside(points: Mapping[str, Real]) -> Real:
        values = priors.conversion_function({name: points[name] for name in ("ra", "dec", "geocent_time")})
        return np.prod([priors[name].prob(values[name]) for name in bounded], axis=0)

    unit = dict(zip(("ra", "dec", "geocent_time"), qmc.Sobol(3, rng=0).random(2**13).T, strict=True))
    share = inside({name: priors[name].rescale(values) for name, values in unit.items()}).mean()
    with np.errstate(divide="ignore"):
        return np.log(inside(columns) / share)
