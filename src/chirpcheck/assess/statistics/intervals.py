"""Standard errors, intervals and tests, as pure functions on arrays. NaN marks a missing value."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from chirpcheck.numerics.arrays import Real

Ints = NDArray[np.int64]
Z90 = float(special.ndtri(0.95))
"""Half the width of a 90% normal interval."""
STAKES = (0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.9, 0.99)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Real:
    """Division in which 0/0 is NaN and x/0 infinite, with no warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(top, bottom, dtype=float)


def in_widths(difference: ArrayLike, sd: Real) -> Real:
    """NaN for a posterior that has collapsed to a point, which has no width to measure by."""
    return ratio(difference, np.where(sd > 0, sd, np.nan))


def column_mean(values: Real) -> Real:
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def clustered_mean(values: Real, labels: Ints) -> Real:
    """Rows: the count, mean, standard error and number of independent clusters of each column.

    Rows with an equal label are a cluster, and the error is the jackknife's over whole clusters. `labels` is sorted.
    """
    present = np.isfinite(values)
    counts, sums = present.astype(float), np.where(present, values, 0.0)
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    if len(starts) < len(labels):
        counts, sums = np.add.reduceat(counts, starts), np.add.reduceat(sums, starts)
    n, clusters = counts.sum(axis=0), (counts > 0).sum(axis=0)
    mean = ratio(sums.sum(axis=0), n)
    left_out = np.where((counts > 0) & (counts < n), ratio(counts * mean - sums, n - counts), 0.0)
    factor = np.where(clusters > 1, ratio(clusters - 1, clusters), np.nan)
    return np.array([n, mean, np.sqrt(factor * np.sum(left_out**2, axis=0)), clusters])


def design_effect(n: Real, variance: Real, se: Real, clusters: Real) -> Real:
    """How many recoveries are worth one independent one (Korn and Graubard).

    `variance` is one recovery's. Where the data cannot tell, all the repeats of an injection count as one.
    """
    size = np.nan_to_num(ratio(n, clusters), nan=1.0)
    few_clusters = (special.stdtrit(clusters - 1, 0.975) / special.stdtrit(n - 1, 0.975)) ** 2
    effect = np.maximum(ratio(se**2 * (n - 1), variance), 1) * few_clusters
    return np.where(np.isfinite(effect), np.minimum(effect, size), size)


def clopper_pearson(covered: ArrayLike, n: ArrayLike, confidence: float = 0.95) -> tuple[Real, Real]:
    k, rest, tail = np.asarray(covered, float), np.subtract(n, covered), (1 - confidence) / 2
    lower = np.where(k > 0, special.betaincinv(k, rest + 1, tail), 0.0)
    return lower, np.where(rest > 0, special.betaincinv(k + 1, rest, 1 - tail), 1.0)


def binomial_below(covered: Real, n: Real, chance: float) -> Real:
    """P(X <= covered), for counts that need not be whole."""
    if chance <= 0:
        return np.ones_like(n, dtype=float)
    return np.where(covered < n, special.betainc(n - covered, covered + 1, 1 - chance), 1.0)


def binomial_above(cases: Ints, n: Ints, chance: float) -> Real:
    """P(X >= cases)."""
    return np.where(cases > 0, special.betainc(cases, n - cases + 1, chance), 1.0)


def mean_above_one(values: Real, labels: Ints) -> Real:
    """A p-value for each column, against the claim that these non-negative values have a mean of at most 1.

    Betting a share of one's wealth on each cluster's mean in turn is then no gain on average, so a wealth of 1/p has a
    chance of at most p (Waudby-Smith and Ramdas, J. R. Stat. Soc. B 86, 1). That holds for any distribution, and
    large values only add to the evidence, where they would hide it from Student's t.
    """
    present, starts = np.isfinite(values), np.flatnonzero(np.diff(labels, prepend=-1))
    sums, sizes = (np.add.reduceat(each, starts) for each in (np.where(present, values, 0.0), present.astype(float)))
    gains, p_value = np.where(sizes > 0, ratio(sums, sizes) - 1, 0.0), np.ones(values.shape[1])
    if (ahead := gains.sum(axis=0) > 0).any():
        wealth = np.array([np.log1p(stake * gains[:, ahead]).sum(axis=0) for stake in STAKES])
        p_value[ahead] = np.exp(np.minimum(np.log(len(STAKES)) - np.logaddexp.reduce(wealth), 0))
    return p_value


def mcnemar(lost: Real, gained: Real) -> Real:
    """The exact two-sided p-value for equal coverage in paired arms."""
    return np.minimum(2 * binomial_below(np.minimum(lost, gained), lost + gained, 0.5), 1.0)


def paired_score(lost: Real, gained: Real, n: Real, difference: float) -> Real:
    """Tango's score statistic for (gained - lost)/n against a stated difference of paired proportions."""
    linear = -gained - lost + (2 * n - gained + lost) * difference
    discriminant = np.maximum(linear**2 + 8 * n * lost * difference * (1 - difference), 0)
    chance_lost = ratio(np.sqrt(discriminant) - linear, 4 * n)
    return ratio(gained - lost - n * difference, np.sqrt(n * (2 * chance_lost + difference * (1 - difference))))


def rank_tests(ranks: Real) -> Real:
    """Rows: the count, Kolmogorov-Smirnov distance, and the mean and mean square of the normal scores."""
    ordered, n = np.sort(ranks, axis=0), np.isfinite(ranks).sum(axis=0)
    steps = np.arange(len(ranks))[:, None]
    gaps = np.maximum(ratio(steps + 1, n) - ordered, ordered - ratio(steps, n))
    scores = special.ndtri(ranks)
    return np.array([n, np.fmax.reduce(gaps, axis=0, initial=0), column_mean(scores), column_mean(scores**2)])


def rank_p_values(n: Real, distance: Real, mean: Real, square: Real) -> dict[str, Real]:
    """Two-sided tests that ranks are uniform, that their normal scores centre on 0, and that they have variance 1."""
    spread = special.chdtrc(n, n * square), special.chdtr(n, n * square)
    return {
        "p_uniform": np.minimum(2 * stats.ksone.sf(distance, n), 1.0),
        "p_shift": 2 * special.ndtr(-np.abs(mean) * np.sqrt(n)),
        "p_spread": 2 * np.minimum(*spread),
    }


def holm(p_values: Real, weights: Real) -> Real:
    """Holm's step-down adjustment with weights. It bounds the chance of any false alarm under any dependence."""
    order = np.argsort(p_values / weights, kind="stable")
    remaining = np.cumsum(weights[order][::-1])[::-1]
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] / weights[order] * remaining), 1.0)
    return adjusted


@cache
def simultaneous_band(n: int, confidence: float = 0.95) -> tuple[Real, Real, Real]:
    """Levels, and the limits within which the whole ECDF of n uniform ranks stays with this confidence.

    Pointwise binomial limits, at the pointwise rate that simulated curves need (Säilynoja, Bürkner and Vehtari 2022).
    """
    steps = min(max(n, 10), 100)
    levels = np.arange(steps + 1) / steps
    curves = np.random.default_rng(0).multinomial(n, np.diff(levels), size=4000).cumsum(axis=1)[:, :-1]
    tails = np.minimum(special.bdtr(curves, n, levels[1:-1]), special.bdtrc(curves - 1, n, levels[1:-1]))
    tail = np.quantile(tails.min(axis=1), 1 - confidence, method="lower") * (1 - 1e-9)
    return levels, stats.binom.ppf(tail, n, levels) / n, stats.binom.isf(tail, n, levels) / n
