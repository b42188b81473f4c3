"""How far apart two posteriors are, from their profiles: arrays of recovery by axis by column."""

import numpy as np
from scipy import special

from chirpcheck.assess.measure.distributions import ATOMS, EDGES, ROUGHNESS, SD
from chirpcheck.assess.statistics.intervals import ratio
from chirpcheck.numerics.arrays import Real

_SHARES = np.diff(EDGES)
_SCORES = special.ndtri(EDGES[:-1] + _SHARES / 2)


def spread(profiles: Real) -> Real:
    """The sd; on the circle and the sphere, the rms radius."""
    return np.linalg.norm(profiles[..., SD], axis=1)


def wasserstein(first: Real, second: Real, moved: Real) -> Real:
    """The mean distance that the weight must travel. `moved` is the first's origin less the second's.

    On the circle and the sphere the axes add in quadrature (a sliced distance), so a small shift gives its own length.
    """
    return np.linalg.norm(np.abs(first[..., ATOMS] + moved[:, None, None] - second[..., ATOMS]) @ _SHARES, axis=1)


def sampling_square(profiles: Real) -> Real:
    """n times the mean square of the Wasserstein distance between a distribution and n samples of it.

    The first term is its squared mean. The second is its variance: exactly for two points, and a bound for a normal.
    """
    return 2 / np.pi * np.sum(profiles[..., ROUGHNESS] ** 2, axis=1) + (1 - 2 / np.pi) * spread(profiles) ** 2


def _bin_weights(atoms: Real, edges: Real) -> Real:
    """Normal scores are interpolated between the atoms, and extended beyond them."""
    upper = np.clip((atoms[..., None, :] <= edges[..., None]).sum(axis=-1), 1, len(_SCORES) - 1)
    low, high = np.take_along_axis(atoms, upper - 1, -1), np.take_along_axis(atoms, upper, -1)
    scores = _SCORES[upper - 1] + np.nan_to_num(ratio(edges - low, high - low)) * np.diff(_SCORES)[upper - 1]
    return np.maximum(np.diff(special.ndtr(scores), prepend=0, append=1), 0)


def jensen_shannon(first: Real, second: Real, moved: Real) -> Real:
    """In nats, on 17 bins between the pooled quantiles. On the circle and the sphere, the largest of the axes."""
    one, other = first[..., ATOMS] + moved[:, None, None], second[..., ATOMS]
    edges = np.sort(np.concatenate([one, other], axis=-1))[..., 1::3]
    p, q = _bin_weights(one, edges), _bin_weights(other, edges)
    terms = special.entr((p + q) / 2) - (special.entr(p) + special.entr(q)) / 2
    return np.maximum(np.max(terms.sum(axis=-1), axis=1), 0)


def correlation_distance(first: Real, second: Real) -> Real:
    """The Wasserstein-2 distance between two standard bivariate normals with these correlations, with its sign."""
    return 2 * np.sqrt(2) * np.sin((np.arcsin(first) - np.arcsin(second)) / 4)
