"""Tests on the size of the paired differences in noise, which the mean misses where their signs differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.parameters import CORRELATIONS, LIKELIHOOD, SKY
from chirpcheck.assess.statistics.gaps import Gap, correlation_gap, distance_gap, shift_gap
from chirpcheck.assess.statistics.intervals import clustered_mean, mean_above_one
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, cells, counts, each_stratum, means
from chirpcheck.assess.verdicts.checks.rows import recoveries, student, worst_of
from chirpcheck.numerics.monte_carlo import MEAN_SCATTER


def _root_mean_square(pair: Pair, gap: Gap, strata: Sequence[Stratum], criteria: Criteria, what: str) -> pd.DataFrame:
    """Each square is divided by what it would average on the tolerance, so noisy posteriors weigh little.

    A fail allows for the most Monte Carlo error that samplers show, and a pass for the least.
    """
    frame, limit, square = pair.arm, criteria.bias_sigma, gap.size**2
    expected = np.where(np.isfinite(square), limit**2 + gap.allowed + gap.chance, np.nan)
    n, mean, se, clusters = each_stratum(clustered_mean, square / expected, frame, strata)
    least = expected - gap.chance * (1 - MEAN_SCATTER**-2)
    _, most, most_se, _ = each_stratum(clustered_mean, square / least, frame, strata)
    scale = 1 / means(1 / expected, strata)
    estimate = np.sqrt(np.maximum(limit**2 + (mean - 1) * scale, 0))
    typical_width = np.exp(means(np.log(np.where(np.isfinite(square), gap.width, np.nan)), strata))
    beyond = "Monte Carlo error" if pair.is_comparable else "what the two arms' widths allow"
    table = pd.DataFrame(
        cells(frame, strata, gap.names)
        | {"n": n, "clusters": clusters, "estimate": estimate, "se": se * scale / (limit + estimate)}
        | {"tolerance": limit, "p_value": each_stratum(mean_above_one, square / expected, frame, strata)}
        | {"inside": most + student(criteria.tail, clusters) * most_se < 1}
        | {"widths": estimate, "physical": estimate * typical_width, "paired": pair.counted(strata, gap.names)}
        | {"cases": counts(np.abs(gap.net()) - 2 * np.sqrt(gap.error**2 + gap.allowed) > limit, strata)}
    )
    table = table[(table.n > 0) & (table.parameter != LIKELIHOOD)]
    return table.assign(
        failed=table.failed + len(pair.reference.doubtful_injections),
        finding=[
            f"{what.format(name)} differs from that of {pair.reference.design.name} by {size:.2f} posterior widths "
            f"beyond {beyond}, as the rms of {recoveries(count)}"
            for name, size, count in zip(table.parameter, table.estimate, table.n, strict=True)
        ],
    )


def rms(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    """Between arms that do not know the same, it is too blunt to show that they agree."""
    table = _root_mean_square(pair, shift_gap(pair), strata, criteria, "The estimate")
    return table.assign(can_pass=pair.is_comparable & (2 * table.n >= table.paired) & (table.parameter != SKY))


def distance(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    table = _root_mean_square(pair, distance_gap(pair), strata, criteria, "The whole posterior")
    return table.assign(failed=table.failed + table.paired - table.n)


def correlation(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    gap = correlation_gap(pair, set(pair.withheld))
    return worst_of(_root_mean_square(pair, gap, strata, criteria, "The joint posterior of {}"), CORRELATIONS)
