"""Tests on the mean error, and on the mean difference from the closure arm."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.parameters import LIKELIHOOD
from chirpcheck.assess.statistics.descriptive import bias_table, difference_table
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, counts
from chirpcheck.assess.verdicts.checks.rows import NO_Z_SCORE, against_tolerance, recoveries


def _finding(wording: str, mean: float, se: float, used: float, n: float) -> str:
    if not used:
        return NO_Z_SCORE
    error = f" ± {se:.2f}" if np.isfinite(se) else ""
    left_out = f" ({n - used:.0f} with several modes left out)" if used < n else ""
    return f"{wording} {mean:+.2f}{error} posterior widths, on average in {recoveries(used)}{left_out}"


def _mean_z(table: pd.DataFrame, criteria: Criteria, wording: str) -> pd.DataFrame:
    table = table[table.parameter != LIKELIHOOD]
    mean, se, used, n, clusters = (table[name].to_numpy() for name in ("z_mean", "z_se", "z_n", "n", "clusters"))
    return table.assign(
        **against_tolerance(mean, se, clusters, criteria.bias_sigma, criteria.tail),
        finding=[_finding(wording, *row) for row in zip(mean, se, used, n, strict=True)],
        n=used,
        can_pass=2 * used >= n,
        widths=mean,
        physical=table["mean"],
    )


def bias(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    return _mean_z(bias_table(pair.arm, strata), criteria, "The estimate misses the truth by")


def contrast(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    table = difference_table(pair, strata)
    if pair.is_comparable:
        beyond = np.abs(pair.z) - 2 * pair.shift()[1] > criteria.bias_sigma
        table = table.assign(cases=counts(beyond, strata)[table.index])
    return _mean_z(table, criteria, f"The estimate differs from that of {pair.reference.design.name} by")
