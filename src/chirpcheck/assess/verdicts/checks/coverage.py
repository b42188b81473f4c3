"""Tests on where the truth lies in its posterior."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.parameters import LIKELIHOOD, SKY
from chirpcheck.assess.statistics.descriptive import JUDGED_LEVEL, coverage_change_table, coverage_table, rank_table
from chirpcheck.assess.statistics.intervals import binomial_below, clopper_pearson, paired_score
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum
from chirpcheck.assess.verdicts.checks.rows import recoveries


def coverage_is_inside(fewest: Any, most: Any, n: Any, criteria: Criteria) -> Any:
    confidence = 1 - 2 * criteria.tail
    lower, upper = clopper_pearson(fewest, n, confidence)[0], clopper_pearson(most, n, confidence)[1]
    return (lower >= JUDGED_LEVEL - criteria.coverage) & (upper <= JUDGED_LEVEL + criteria.coverage + 1e-12)


def change_is_inside(lost: Any, gained: Any, n: Any, criteria: Criteria) -> Any:
    above_low, above_high = (paired_score(lost, gained, n, end * criteria.coverage) for end in (-1, 1))
    return (above_low > criteria.z) & (above_high < -criteria.z)


def coverage(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    """A fail must hold however the failed recoveries would have turned out, and so must a pass."""
    table = coverage_table(pair.arm, strata, JUDGED_LEVEL)
    table = table[table.parameter != LIKELIHOOD]
    total, covered, failed, effect = (table[name].to_numpy() for name in ("n", "covered", "failed", "effect"))
    n, fewest, most = total / effect, covered / effect, (covered + failed) / effect
    low, high = JUDGED_LEVEL - criteria.coverage, JUDGED_LEVEL + criteria.coverage
    p_value = np.minimum(binomial_below(most, n, low), binomial_below(n - fewest, n, 1 - high))
    share = covered / (total - failed)
    shrunk = (fewest + 0.5) / (n + 1)  # so that a perfect record still has an error
    return table.assign(
        estimate=share - JUDGED_LEVEL,
        se=np.sqrt(shrunk * (1 - shrunk) / n),
        # No coverage exceeds 1, so where the tolerance reaches that far only its lower end can be crossed.
        margin=np.where(high >= 1, share - low, np.nan),
        tolerance=criteria.coverage,
        p_value=np.minimum(2 * p_value, 1),
        inside=coverage_is_inside(fewest, most, n, criteria),
        clusters=n,
        bounded=True,
        cases=total - failed - covered,
        finding=[
            f"The {JUDGED_LEVEL:.0%} region holds the truth in {k:,.0f} of {recoveries(count)}"
            for k, count in zip(covered, total, strict=True)
        ],
    )


def coverage_contrast(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    """A fail needs both the exact McNemar test and Tango's test against the tolerance."""
    table = coverage_change_table(pair, strata)
    table = table[table.parameter != LIKELIHOOD]
    lost, gained, n = (count.to_numpy() / table.effect.to_numpy() for count in (table.lost, table.gained, table.n))
    above_low, above_high = (paired_score(lost, gained, n, end * criteria.coverage) for end in (-1, 1))
    beyond = 2 * np.minimum(special.ndtr(above_low), special.ndtr(-above_high))
    change = (gained - lost) / n
    return table.assign(
        estimate=change,
        se=np.sqrt(np.abs((gained + lost + 1) / (n + 1) - change**2) / n),
        tolerance=criteria.coverage,
        p_value=np.minimum(np.maximum(beyond, table.mcnemar_p), 1),
        inside=change_is_inside(lost, gained, n, criteria),
        clusters=n,
        cases=np.maximum(table.lost, table.gained),
        finding=[
            f"Compared with {pair.reference.design.name}, the {JUDGED_LEVEL:.0%} region loses the truth in {down:,.0f} "
            f"of {recoveries(total)} and gains it in {up:,.0f}"
            for total, down, up in zip(table.n, table.lost, table.gained, strict=True)
        ],
    )


def _rank_finding(parameter: str, mean: float, rms: float, n: float) -> str:
    ranked = {LIKELIHOOD: "The truth's likelihood", SKY: "The true position"}.get(parameter, "The truth")
    return (
        f"{ranked} ranks among the samples with normal scores of mean {mean:+.2f} and rms {rms:.2f} in "
        f"{recoveries(n)}, where exact inference gives 0 and 1"
    )


def ranks(pair: Pair, strata: Sequence[Stratum], _: Criteria) -> pd.DataFrame:
    table = rank_table(pair.arm, strata)
    return table.assign(
        estimate=table.score_rms - 1,
        se=table.score_rms / np.sqrt(2 * table.n),
        p_value=np.minimum(3 * table[["p_uniform", "p_shift", "p_spread"]].min(axis=1), 1),
        can_pass=False,
        finding=list(map(_rank_finding, table.parameter, table.score_mean, table.score_rms, table.n)),
    )
