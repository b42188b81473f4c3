"""Draws from a bilby prior, by the campaign's seeds and never by bilby's global generator."""

from collections.abc import Sequence

import numpy as np
from bilby.core.prior import Constraint, PriorDict

from chirpcheck.errors import InputError
from chirpcheck.numerics.arrays import Columns, Real, take
from chirpcheck.physics.priors import at_quantiles, free_names, unordered_masses

TRIES = 20_000
EDGE = 1e-9  # the quantile that stands for the end of an unbounded prior
PROBES = 4000


def parameter_names(priors: PriorDict) -> list[str]:
    return sorted(name for name, prior in priors.items() if not isinstance(prior, Constraint))


def draw(priors: PriorDict, seeds: Sequence[int]) -> Columns:
    """One draw for each seed, which no other seed affects."""
    generators = [np.random.default_rng(seed) for seed in seeds]
    quantiles = np.empty((len(seeds), len(parameter_names(priors))))
    waiting = np.arange(len(seeds))
    for _ in range(TRIES):
        quantiles[waiting] = [generators[index].random(quantiles.shape[1]) for index in waiting]
        waiting = waiting[~_allowed(priors, _at_quantiles(priors, quantiles[waiting]))]
        if not len(waiting):
            return _at_quantiles(priors, quantiles)
    raise _too_constrained()


def spread(priors: PriorDict) -> Columns:
    """A fixed, fair sample of the prior."""
    return _allowed_at(priors, np.random.default_rng(0).random((PROBES, len(parameter_names(priors)))))


def extremes(priors: PriorDict) -> Columns:
    """Corners of the prior, and points near its faces for where a constraint cuts the corners off."""
    rng, shape = np.random.default_rng(0), (PROBES // 2, len(parameter_names(priors)))
    corners, faces = rng.integers(0, 2, shape), rng.beta(0.3, 0.3, shape)
    return _allowed_at(priors, np.clip(np.vstack([corners, faces]), EDGE, 1 - EDGE))


def bounds(priors: PriorDict) -> dict[str, tuple[float, float]]:
    """The support of each free parameter. That of an unbounded one is cut far out in the tails."""
    reached = extremes(priors)

    def end(name: str, stated: float, fallback: float) -> float:
        is_moved = getattr(priors[name], "required_variables", ()) or name in (unordered_masses(priors) or ())
        return float(fallback if is_moved or not np.isfinite(stated) else stated)

    return {
        name: (
            end(name, priors[name].minimum, reached[name].min()),
            end(name, priors[name].maximum, reached[name].max()),
        )
        for name in free_names(priors)
    }


def _at_quantiles(priors: PriorDict, quantiles: Real) -> Columns:
    return at_quantiles(priors, parameter_names(priors), quantiles)


def _allowed(priors: PriorDict, columns: Columns) -> np.ndarray:
    return np.asarray(priors.evaluate_constraints(dict(columns)), bool)


def _allowed_at(priors: PriorDict, quantiles: Real) -> Columns:
    columns = _at_quantiles(priors, quantiles)
    if not (allowed := _allowed(priors, columns)).any():
        raise _too_constrained()
    return take(columns, allowed)


def _too_constrained() -> InputError:
    return InputError("the prior's constraints leave almost none of it", "widen them, or narrow the sampled ranges")
