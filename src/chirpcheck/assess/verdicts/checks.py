"""The tests behind the verdicts. Each gives one row for each parameter and stratum, and decides nothing yet.

`p_value` is for the claim that the figure lies within its tolerance, and `inside` says that its 90% interval does.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.parameters import LIKELIHOOD, SKY
from chirpcheck.assess.statistics.descriptive import (
    JUDGED_LEVEL,
    bias_table,
    contrast_table,
    coverage_table,
    rank_table,
)
from chirpcheck.assess.statistics.intervals import (
    Z90,
    binomial_below,
    clopper_pearson,
    clustered_mean,
    paired_score,
    ratio,
)
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, cells, each_stratum, injection_labels
from chirpcheck.campaign.model import Tolerance
from chirpcheck.numerics.arrays import Real

COHERENT = "coherent_snr"
NO_Z_SCORE = "No posterior has one mode and a width, so none has a z-score"
BEST_FIT_SCATTER = 1.5
"""The best of a few hundred samples misses the best fit by a squared SNR that differs this much between two runs."""


def _against_tolerance(table: pd.DataFrame, mean: Any, se: Any, clusters: Any, tolerance: Any) -> pd.DataFrame:
    """Student's t for a mean that may lie anywhere within plus or minus the tolerance."""
    size, freedom = np.abs(mean), np.where(clusters > 1, clusters - 1, np.nan)
    p_value = special.stdtr(freedom, ratio(tolerance - size, se)) + special.stdtr(freedom, ratio(-tolerance - size, se))
    inside = size + special.stdtrit(freedom, 0.95) * se < tolerance
    return table.assign(estimate=mean, se=se, tolerance=tolerance, p_value=p_value, inside=inside, clusters=clusters)


def _mean_z(table: pd.DataFrame, tolerance: Tolerance, wording: str) -> pd.DataFrame:
    table = table[table.parameter != LIKELIHOOD]
    table = _against_tolerance(table, table.z_mean, table.z_se, table.clusters, tolerance.bias_sigma)
    findings = [_z_finding(wording, *row) for row in zip(table.z_mean, table.z_se, table.z_n, table.n, strict=True)]
    return table.assign(finding=findings, n=table.z_n, can_pass=2 * table.z_n >= table.n)


def _z_finding(wording: str, mean: float, se: float, used: float, n: float) -> str:
    if not used:
        return NO_Z_SCORE
    error = f" ± {se:.2f}" if np.isfinite(se) else ""
    left_out = f" ({n - used:.0f} without a z-score left out)" if used < n else ""
    return f"{wording} {mean:+.2f}{error} posterior widths over {used:.0f}{left_out}"


def bias(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    return _mean_z(bias_table(pair.arm, strata), tolerance, "The mean error is")


def contrast(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    return _mean_z(
        contrast_table(pair, strata), tolerance, f"The estimate differs from {pair.reference.design.name} by"
    )


def coverage(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    """A fail must hold however the failed recoveries would have turned out, and so must a pass."""
    table = coverage_table(pair.arm, strata, JUDGED_LEVEL)
    table = table[table.parameter != LIKELIHOOD]
    n, fewest, most = (count / table.effect for count in (table.n, table.covered, table.covered + table.failed))
    low, high = JUDGED_LEVEL - tolerance.coverage, JUDGED_LEVEL + tolerance.coverage
    p_value = np.minimum(binomial_below(most, n, low), binomial_below(n - fewest, n, 1 - high))
    inside = (clopper_pearson(fewest, n, 0.9)[0] >= low) & (clopper_pearson(most, n, 0.9)[1] <= high + 1e-12)
    share = table.covered / (table.n - table.failed)
    shrunk = (fewest + 0.5) / (n + 1)  # so that a perfect record still has an error
    return table.assign(
        estimate=share - JUDGED_LEVEL,
        se=np.sqrt(shrunk * (1 - shrunk) / n),
        # No coverage exceeds 1, so where the tolerance reaches that far only its lower end can be crossed.
        margin=np.where(high >= 1, share - low, np.nan),
        tolerance=tolerance.coverage,
        p_value=np.minimum(2 * p_value, 1),
        inside=inside,
        clusters=n,
        bounded=True,
        finding=[
            f"{k:.0f} of {total:.0f} {JUDGED_LEVEL:.0%} regions hold the truth"
            for k, total in zip(table.covered, table.n, strict=True)
        ],
    )


def coverage_contrast(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    """A fail needs both the exact McNemar test and Tango's test against the tolerance."""
    table = contrast_table(pair, strata)
    table = table[table.parameter != LIKELIHOOD]
    lost, gained, n = (count.to_numpy() / table.effect.to_numpy() for count in (table.lost, table.gained, table.n))
    above_low, above_high = (paired_score(lost, gained, n, end * tolerance.coverage) for end in (-1, 1))
    beyond = 2 * np.minimum(special.ndtr(above_low), special.ndtr(-above_high))
    change = (gained - lost) / n
    return table.assign(
        estimate=change,
        se=np.sqrt(np.abs((gained + lost + 1) / (n + 1) - change**2) / n),
        tolerance=tolerance.coverage,
        p_value=np.minimum(np.maximum(beyond, table.mcnemar_p), 1),
        inside=(above_low > Z90) & (above_high < -Z90),
        clusters=n,
        finding=[
            f"Of {total:.0f} {JUDGED_LEVEL:.0%} intervals, {down:.0f} lose the truth and {up:.0f} gain it "
            f"against {pair.reference.design.name}"
            for total, down, up in zip(table.n, table.lost, table.gained, strict=True)
        ],
    )


def _rank_finding(row: Any) -> str:
    shape = f"normal scores have mean {row.score_mean:+.2f} and rms {row.score_rms:.2f} over {row.n:.0f}"
    if row.parameter in (LIKELIHOOD, SKY):
        return f"The ranks' {shape}, where exact inference gives 0 and 1"
    return f"The ranks' {shape}; a mean off 0 is a shift, an rms over 1 a posterior too narrow"


def ranks(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    table = rank_table(pair.arm, strata)
    return table.assign(
        estimate=table.score_rms - 1,
        se=table.score_rms / np.sqrt(2 * table.n),
        p_value=np.minimum(3 * table[["p_uniform", "p_shift", "p_spread"]].min(axis=1), 1),
        inside=False,
        can_pass=False,
        finding=[_rank_finding(row) for row in table.itertuples()],
    )


def _worst(z: Real, error: Real, tolerance: float) -> Real:
    """Rows: the count, and the value, error, p-value and row of each column's worst; and whether all are inside."""
    if not len(z):
        return np.zeros((6, z.shape[1]))
    beyond = np.nan_to_num(ratio(np.abs(z) - tolerance, error), nan=-np.inf)
    row, columns, n = np.argmax(beyond, axis=0), np.arange(z.shape[1]), np.isfinite(z).sum(axis=0)
    value, its_error = z[row, columns], error[row, columns]
    p_value = np.minimum(2 * n * special.ndtr(ratio(tolerance - np.abs(value), its_error)), 1)
    return np.array([n, value, its_error, p_value, row, (n > 0) & (beyond[row, columns] < -Z90)])


def _every_recovery(
    pair: Pair, strata: Sequence[Stratum], values: tuple[Real, Real], tolerance: float, names: Sequence[str]
) -> pd.DataFrame:
    """Where each recovery is a result of its own, shifts of opposite sign must not cancel: judge the worst."""
    (z, error), frame = values, pair.arm
    parts = [_worst(z[stratum.members], error[stratum.members], tolerance) for stratum in strata]
    n, value, se, p_value, _, inside = np.hstack(parts)
    sizes = np.repeat([stratum.members.sum() for stratum in strata], len(names))
    where = [frame.injections[s.members][part[4].astype(int)] for s, part in zip(strata, parts, strict=True)]
    labels = cells(frame, strata, names)
    return pd.DataFrame(
        labels
        | {"n": n, "estimate": value, "se": se, "tolerance": tolerance, "p_value": p_value, "inside": inside == 1}
        | {"injection": np.hstack(where), "can_pass": 2 * n >= sizes, "monte_carlo": True}
        | {"failed": labels["failed"] + len(pair.reference.failed_injections)}
    )


def _places(frame: Frame, table: pd.DataFrame) -> list[str]:
    """For the rows of `_every_recovery`: where the worst one is."""
    labels = {index: f" ({label})" for index, label in injection_labels(frame).items()}
    return [
        f" at injection {index}{labels.get(index, '')}" + (f", the worst of {n:.0f}" if n > 1 else "")
        for index, n in zip(table.injection, table.n, strict=True)
    ]


def _moved(pair: Pair, strata: Sequence[Stratum], values: tuple[Real, Real], tolerance: Tolerance) -> pd.DataFrame:
    table = _every_recovery(pair, strata, values, tolerance.bias_sigma, pair.arm.parameters)
    table = table[table.parameter.isin(set(pair.reference.parameters) - {LIKELIHOOD, SKY})]
    reference = pair.reference.design.name
    findings = [
        f"The mean is {row.estimate:+.2f} ± {row.se:.2f} posterior widths from that of {reference}{place}"
        if row.n
        else NO_Z_SCORE
        for row, place in zip(table.itertuples(), _places(pair.arm, table), strict=True)
    ]
    return table.assign(finding=findings)


def shift(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    return _moved(pair, strata, pair.shift(), tolerance)


def sampler(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    return _moved(pair, strata, pair.disagreement(), tolerance)


def residual(pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    """Fitted residuals have no textbook null, so the figure is their excess over the closure arm's."""
    frame, quiet = pair.arm, pair.arm.design.ensemble == Ensemble.ZERO_NOISE
    tested = (COHERENT,) if quiet else (COHERENT, "power")
    kept = [index for index, (*_, statistic) in enumerate(frame.residual_names) if statistic in tested]
    coherent = np.array([frame.residual_names[index][2] == COHERENT for index in kept], bool)
    names = [
        COHERENT if flag else "power {} {}".format(*frame.residual_names[i])
        for i, flag in zip(kept, coherent, strict=True)
    ]
    own, closure = (
        np.where(coherent, values[:, kept] * np.abs(values[:, kept]), values[:, kept])
        for values in (frame.residuals, pair.reference_residuals)
    )
    if quiet:
        errors = np.full_like(own, BEST_FIT_SCATTER)
        table = _every_recovery(pair, strata, (own - closure, errors), tolerance.residual_snr**2, names)
    else:
        n, mean, se, clusters = each_stratum(clustered_mean, own - closure, frame, strata)
        limits = np.tile(np.where(coherent, tolerance.residual_snr**2, tolerance.residual_power), len(strata))
        table = _against_tolerance(pd.DataFrame(cells(frame, strata, names) | {"n": n}), mean, se, clusters, limits)
        table["failed"] += len(pair.reference.failed_injections)
    table = table[table.n > 0]
    findings = [_residual_finding(row, pair.reference.design.name) for row in table.itertuples()]
    places = _places(frame, table) if quiet else [""] * len(table)
    return table.assign(finding=[finding + place for finding, place in zip(findings, places, strict=True)])


def _residual_finding(row: Any, closure: str) -> str:
    error = f" ± {row.se:.2g}" if np.isfinite(row.se) else ""
    what = "squared coherent SNR" if row.parameter == COHERENT else "whitened power"
    return f"The residual's {what} differs from that of {closure} by {row.estimate:+.3g}{error}"


Check = Callable[[Pair, Sequence[Stratum], Tolerance], pd.DataFrame]
CHECKS: dict[str, Check] = {
    check.__name__: check for check in (bias, coverage, ranks, contrast, coverage_contrast, shift, sampler, residual)
}
