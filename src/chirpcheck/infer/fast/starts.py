"""Samples from which to climb, where the search has heard far more than any sample explains."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from chirpcheck.infer.fast.exploration import EXPLORING_POINTS
from chirpcheck.infer.fast.integrator import InaudibleError, Integrator
from chirpcheck.infer.fast.marginal import FastLikelihood
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.infer.fast.regions import HEARD_SECONDS, HEARD_SNR, Region
from chirpcheck.infer.fast.search import COVER, Search
from chirpcheck.infer.sampling.importance import Batch
from chirpcheck.numerics.arrays import Real

TURNS = 40
"""Orientations in which each of the search's fits is tried."""
STARTS, POINTS, START_TURNS = 8, 2048, 6
"""Starts from each peak; and the points in the sky, and any orientations, of which each is about the best."""
GRID_SNR = 10.0
"""A start needs no finer a grid in phase than this SNR does."""


def turned_fits(integrator: Integrator, fits: Real) -> Batch | None:
    """The search's fits in many orientations. A mode there can be too narrow to hold weight while tempered."""
    space = integrator.space
    points = space.turned(np.tile(fits, (TURNS, 1)), integrator.rng)
    points = np.vstack([fits, points[integrator.region.holds(points)]])
    try:
        integrator.learn_sky(space.binaries(points[: 3 * COVER]), EXPLORING_POINTS)
    except InaudibleError:
        return None
    return integrator.redraw(space.scores(points), np.zeros(len(points)))


def coherent_starts(search: Search, region: Region, peak: Peak) -> Iterator[tuple[Batch, int]]:
    """Batches, each with the number of its best samples to climb from.

    Beside a glitch, the best coherent fit can be a needle: edge-on and near a null, which allows any ratio of
    amplitudes. No sum over the sky meets it by chance, but it keeps some of the peak's arrival times.
    """
    choices = list(_arrivals(peak, region))
    count = -(-STARTS // len(choices))
    for lead, windows in choices:
        likelihood = FastLikelihood(search.filters.tempered(1.0, lead, windows), GRID_SNR, 1.0)
        integrator, unit = Integrator(search.space, region, likelihood), np.tile(peak.unit, (count, 1))
        if search.space.holds_inclination:
            unit = search.space.turned(np.tile(unit, (START_TURNS, 1)), search.rng)
        integrator.points = POINTS
        yield integrator.redraw(search.space.scores(unit), np.zeros(len(unit))), count


def _arrivals(peak: Peak, region: Region) -> Iterator[tuple[int, Real]]:
    """The lead, and windows that keep the peak's time: in the loudest detector, and then in each pair that hears it."""
    order = np.argsort(-peak.scores)
    for kept in [order[:1], *map(np.array, combinations(order[peak.snrs[order] > HEARD_SNR], 2))]:
        windows, near = region.windows, peak.times[kept, None] + np.array([-HEARD_SECONDS, HEARD_SECONDS])
        windows[kept] = np.clip(near, *windows[kept].T[:, :, None])
        yield int(kept[0]), windows
