"""The estimates that figures and LaTeX tables share, each as a `value` between `low` and `high`, about a `centre`."""

from statistics import NormalDist

import pandas as pd
from pandas.api.typing import SeriesGroupBy

from chirpcheck.assess.parameters import ALL
from chirpcheck.report.content import Content

LEVEL = 0.9
STANDARD_ERRORS = NormalDist().inv_cdf((1 + LEVEL) / 2)


def _in_widths(table: pd.DataFrame) -> pd.DataFrame:
    value, error = table.z_mean, STANDARD_ERRORS * table.z_se
    return table.assign(value=value, low=value - error, high=value + error, centre=0.0)


def bias(content: Content) -> pd.DataFrame:
    return _in_widths(content.judged(content.comparable(content.whole("bias")), "bias"))


def closure_contrasts(content: Content) -> pd.DataFrame:
    """In zero noise the verdict is on the largest shift, so that stands in for the mean."""
    table = content.judged(content.comparable(content.whole("closure_contrasts")), "contrast", "shift")
    is_mean = table.test != "shift"
    largest = {"z_mean": table.estimate, "z_se": table.estimate_se, "mean": table.physical, "se": float("nan")}
    return _in_widths(table.assign(**{name: table[name].where(is_mean, other) for name, other in largest.items()}))


def contrasts(content: Content) -> pd.DataFrame:
    return _in_widths(content.comparable(content.whole("contrasts")))


def coverage(content: Content) -> pd.DataFrame:
    table = content.without_withheld(content.whole("coverage"))
    table = table[(table.level == LEVEL) & ~table.arm.isin(content.noiseless) & (table.n > 1)]
    table = content.judged(table, "coverage", "coverage_contrast")
    # A contrast's tolerance lies round its closure's coverage, which need not be nominal.
    tolerance = table.tolerance.where(table.test == "coverage")
    ends = {"value": table.covered / table.n, "low": table.lower, "high": table.upper}
    return table.assign(**ends, centre=LEVEL, tolerance=tolerance)


def sampler(content: Content) -> pd.DataFrame:
    table = content.table("convergence")
    return _in_widths(content.judged(table[table.axis == "sampler"], "sampler"))


def _spread(values: SeriesGroupBy) -> pd.DataFrame:
    """The median over recoveries, and the 5% and 95% points."""
    ends = {"value": values.median(), "low": values.quantile(0.05), "high": values.quantile(0.95)}
    return pd.DataFrame(ends).reset_index().assign(centre=0.0)


def divergences(content: Content) -> pd.DataFrame:
    """Of the Wasserstein distance, and with the median `jensen_shannon`."""
    groups = content.comparable(content.table("divergences")).groupby(["arm", "parameter"], sort=False)
    table = _spread(groups.wasserstein).assign(jensen_shannon=groups.jensen_shannon.median().to_numpy())
    return content.judged(table, "distance", "sampler_distance")


def residuals(content: Content, statistic: str) -> pd.DataFrame:
    table = content.table("residuals")
    return _spread(table[table.statistic == statistic].groupby(["arm", "detector", "band"], sort=False).value)


def residual_power(content: Content) -> pd.DataFrame:
    table = residuals(content, "power")
    bands = table.band.replace(ALL, "whole band").str.replace("-", "\N{EN DASH}")
    return table.assign(row=table.detector + ", " + bands, centre=1.0 - table.arm.isin(content.noiseless))
