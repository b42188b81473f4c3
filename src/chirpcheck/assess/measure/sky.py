"""The sky's searched probability and area, from a nearest-neighbour density."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from chirpcheck.artifacts.measurement import Sky
from chirpcheck.assess.measure.marginal import rank_of, smoothed
from chirpcheck.numerics.arrays import Real
from chirpcheck.numerics.weights import effective_size, resample

SQUARE_DEGREES = (180 / np.pi) ** 2
MOST_ANCHORS = 1000


def directions(ra: ArrayLike, dec: ArrayLike) -> Real:
    return np.stack([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)], axis=-1)


def _points_in_caps(centres: Real, chord: float, rng: np.random.Generator) -> Real:
    """One uniform point in the cap of this chord radius round each centre."""
    sideways = np.cross(centres, rng.standard_normal(centres.shape))
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
    cosine = 1 - rng.random((len(centres), 1)) * chord**2 / 2
    return cosine * centres + np.sqrt(np.maximum(1 - cosine**2, 0)) * sideways


def _area(anchors: KDTree, neighbours: int, chord: float, rng: np.random.Generator) -> float:
    """The area that has `neighbours` anchors within `chord`.

    It lies inside the union of the caps round the anchors, so sample those, and count each place once.
    """
    covering = anchors.query_ball_point(_points_in_caps(anchors.data, chord, rng), chord, return_length=True)
    cap = np.pi * chord**2
    return float(min(cap * np.sum(1 / covering[covering >= neighbours]), 4 * np.pi) * SQUARE_DEGREES)


def locate(
    ra: Real, dec: Real, weights: Real, truth: tuple[float, float] | None, rng: np.random.Generator
) -> Sky | None:
    """Half of the samples define the density and the other half rank the truth.

    The truth and that second half are then exchangeable, so the searched probability is uniform under exact
    inference however rough the density is. None where there are too few distinct samples.
    """
    distinct, index = np.unique(ra + 1j * dec, return_inverse=True)
    if len(distinct) < 20:
        return None
    points, weights = directions(distinct.real, distinct.imag), np.bincount(index, weights).astype(float)
    first, second = np.array_split(rng.permutation(len(points)), 2)
    size = int(np.clip(effective_size(weights[first]), 10, MOST_ANCHORS))
    anchors = KDTree(points[first[resample(weights[first], size, rng)]])
    neighbours = max(round(np.sqrt(size) / 2), 3)

    sparseness = anchors.query(points[second], [neighbours])[0][:, 0]
    judges = weights[second] / weights[second].sum()
    area90 = _area(anchors, neighbours, np.quantile(sparseness, 0.9, weights=judges, method="inverted_cdf"), rng)
    if truth is None:
        return Sky(area90=area90)
    at_truth = anchors.query(directions(*truth), [neighbours])[0][0]
    probability = rank_of(at_truth, sparseness, judges, rng)
    return Sky(
        area90=area90,
        searched_area=_area(anchors, neighbours, at_truth, rng),
        searched_probability=probability,
        smoothed_rank=smoothed(probability, 1 / (judges @ judges), rng),
    )
