"""How each of an arm's posteriors differs from its reference's: in the mean, as a whole, and in its correlations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chirpcheck.assess.parameters import SKY
from chirpcheck.assess.statistics import distances
from chirpcheck.assess.statistics.intervals import in_widths
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.numerics.arrays import Real
from chirpcheck.numerics.monte_carlo import MEAN_SCATTER

CORRELATION_SCATTER = 0.8
"""The error of a correlation's distance over that of a mean: 0.73 for a normal posterior."""


@dataclass(frozen=True)
class Gap:
    """Arrays of recovery by name. All but `width` are in posterior widths."""

    names: list[str]
    size: Real
    error: Real
    """The Monte Carlo error of `size`."""
    chance: Real
    """The mean square of `size` between two exact samplers."""
    width: Real
    signed: bool = True
    allowed: Real | float = 0.0
    """The further mean square that exact inference may give, where the two arms do not know the same."""

    def net(self, scatter: float = MEAN_SCATTER) -> Real:
        """Monte Carlo error only ever adds to a distance, so it is taken off, for samplers that scatter this much."""
        if self.signed:
            return self.size
        return np.sqrt(np.maximum(self.size**2 - self.chance * (scatter / MEAN_SCATTER) ** 2, 0))


def _of_means(pair: Pair, values: tuple[Real, Real], width: Real, allowed: Real | float = 0.0) -> Gap:
    return Gap(pair.arm.parameters, *values, values[1] ** 2, width, allowed=allowed)


def shift_gap(pair: Pair) -> Gap:
    """A multimodal posterior has none.

    An arm that knows less than its reference may differ from it by up to its own width, and by both arms' widths if
    its noise is another draw.
    """
    if pair.is_comparable:
        return _of_means(pair, pair.shift(), pair.reference_sd)
    width = np.maximum(pair.arm["sd"], pair.reference_sd)
    z, error = pair.standardised(width)
    allowed = 1.0 if pair.shares_noise else in_widths(pair.arm["sd"] ** 2 + pair.reference_sd**2, width**2)
    return _of_means(pair, (np.where(pair.multimodal, np.nan, z), error), width, allowed)


def zero_noise_gap(pair: Pair) -> Gap:
    return _of_means(pair, pair.shift(), pair.reference_sd)


def twin_gap(pair: Pair) -> Gap:
    return _of_means(pair, pair.disagreement(), np.maximum(pair.arm["sd"], pair.reference_sd))


def _profiles(pair: Pair) -> Iterator[tuple[int, Real, Real, Real]]:
    """For each parameter that both arms have: its column, both profiles, and the distance between their origins."""
    for column, name in enumerate(pair.arm.parameters):
        if name in pair.arm.profiles and name in pair.reference.profiles:
            own, other = pair.arm.profiles[name].astype(float), pair.rows_of(pair.reference.profiles[name])
            is_round = name == SKY or np.isfinite(pair.arm.periods[column])
            yield column, own, other, np.zeros(len(own)) if is_round else pair.difference[:, column]


def distance_gap(pair: Pair, *, in_wider: bool = False) -> Gap:
    """In the reference's widths, or where neither arm has the better claim, in the wider one's."""
    size, variance, chance, width = np.full((4, *pair.difference.shape), np.nan)
    own_ess, other_ess = (ess[:, 0] / MEAN_SCATTER**2 for ess in pair.ess)
    for column, own, other, moved in _profiles(pair):
        own_sd, other_sd = distances.spread(own), distances.spread(other)
        size[:, column] = distances.wasserstein(own, other, moved)
        width[:, column] = np.maximum(own_sd, other_sd) if in_wider else other_sd
        variance[:, column] = own_sd**2 / own_ess + other_sd**2 / other_ess
        chance[:, column] = distances.sampling_square(own) / own_ess + distances.sampling_square(other) / other_ess
    size = in_widths(size, width)
    error = np.sqrt(in_widths(variance, width**2) + size**2 / (2 * other_ess[:, None]))
    return Gap(pair.arm.parameters, size, error, in_widths(chance, width**2), width, signed=False)


def correlation_gap(pair: Pair, withheld: set[str]) -> Gap:
    own, other = pair.arm.correlations, pair.reference.correlations
    shared = [names for names in own if names in other and withheld.isdisjoint(names)]
    size = np.empty((len(pair.arm.finished), len(shared)))
    for column, names in enumerate(shared):
        size[:, column] = distances.correlation_distance(own[names], pair.rows_of(other[names]))
    error = CORRELATION_SCATTER * MEAN_SCATTER * np.sqrt(1 / pair.ess[0] + 1 / pair.ess[1]) * np.ones_like(size)
    return Gap([" and ".join(names) for names in shared], size, error, error**2, np.full_like(size, np.nan))


def divergence_table(pair: Pair) -> pd.DataFrame:
    gap = distance_gap(pair)
    divergence = np.full_like(gap.size, np.nan)
    for column, own, other, moved in _profiles(pair):
        divergence[:, column] = distances.jensen_shannon(own, other, moved)
    values = {"jensen_shannon": divergence, "wasserstein": gap.size, "monte_carlo": np.sqrt(gap.chance)}
    table = pair.arm.long({"parameter": gap.names}, values).assign(reference=pair.reference.design.name)
    return table[table.wasserstein.notna() & ~table.parameter.isin(list(pair.withheld))]
