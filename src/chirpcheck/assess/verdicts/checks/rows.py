"""What several tests do to their rows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from chirpcheck.assess.statistics.intervals import ratio

NO_Z_SCORE = "No posterior has one mode and a width, so none has a z-score"


def recoveries(count: float) -> str:
    return f"{count:,.0f} {'recovery' if count == 1 else 'recoveries'}"


def student(tail: float, clusters: Any) -> Any:
    """The critical value of t. One cluster has none."""
    return special.stdtrit(np.where(clusters > 1, clusters - 1, np.nan), 1 - tail)


def against_tolerance(mean: Any, se: Any, clusters: Any, tolerance: Any, tail: float) -> dict[str, Any]:
    """Student's t for a mean that may lie anywhere within plus or minus the tolerance."""
    size, freedom = np.abs(mean), np.where(clusters > 1, clusters - 1, np.nan)
    p_value = special.stdtr(freedom, ratio(tolerance - size, se)) + special.stdtr(freedom, ratio(-tolerance - size, se))
    inside = size + student(tail, clusters) * se < tolerance
    return {
        "estimate": mean,
        "se": se,
        "tolerance": tolerance,
        "p_value": p_value,
        "inside": inside,
        "clusters": clusters,
    }


def worst_of(table: pd.DataFrame, parameter: str) -> pd.DataFrame:
    """One row for each stratum that stands for all of its rows, with Bonferroni's correction."""
    if not len(table):
        return table
    groups = table.groupby("stratum", sort=False)
    joint = table.assign(
        p_value=np.minimum(table.p_value * groups.p_value.transform("size"), 1),
        inside=groups.inside.transform("all"),
        size=-table.estimate.abs(),
        own_inside=table.inside,
    )
    worst = joint.sort_values(["p_value", "own_inside", "size"]).drop_duplicates("stratum")
    return worst.drop(columns=["size", "own_inside"]).assign(parameter=parameter)
