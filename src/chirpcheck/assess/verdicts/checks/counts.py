"""Tests on rare events, which inflate the error of a mean until no mean can show them."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.frame import FINISHED, Frame
from chirpcheck.assess.parameters import ALL, FEWEST_TO_SPLIT, LIKELIHOOD, MISSED_MODE_CHANCE, SKY
from chirpcheck.assess.statistics.gaps import distance_gap, shift_gap
from chirpcheck.assess.statistics.intervals import binomial_above, clopper_pearson, in_widths, ratio
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, cells, counts
from chirpcheck.assess.verdicts.checks.rows import recoveries, worst_of
from chirpcheck.numerics.arrays import Real
from chirpcheck.physics.parameters import PERIODS

GROSS_CHANCE = 1e-3
"""How often two sound samplers may differ grossly."""
OUTLIER_WIDTHS = 5.0


def fewest_to_exclude_gross(criteria: Criteria) -> int:
    """A gross error loses the truth, so their share is held to the tolerance on coverage."""
    return math.ceil(math.log(criteria.tail) / math.log1p(-criteria.coverage))


def _medians(values: Real, chosen: NDArray[np.bool_], strata: Sequence[Stratum]) -> Real:
    picks = (column[s.members & flags] for s in strata for column, flags in zip(values.T, chosen.T, strict=True))
    return np.array([np.median(picked) if len(picked) else np.nan for picked in picks])


def _counted(
    frame: Frame, strata: Sequence[Stratum], size: Real, width: Real, chosen: NDArray[np.bool_], what: str
) -> pd.DataFrame:
    n, cases, widths = counts(np.isfinite(size), strata), counts(chosen, strata), _medians(size, chosen, strata)
    findings = [
        f"In {k:,} of {recoveries(total)} {what}" + (f", typically {typical:.3g}" if k else "")
        for k, total, typical in zip(cases, n, widths, strict=True)
    ]
    share = ratio(cases, n)
    table = pd.DataFrame(
        cells(frame, strata)
        | {"n": n, "cases": cases, "estimate": share, "se": np.sqrt(ratio(share * (1 - share), n))}
        | {"widths": widths, "physical": _medians(size * width, chosen, strata), "finding": findings}
    )
    return table[(table.n > 0) & (table.parameter != LIKELIHOOD)]


def gross(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    """It fails on more than sound samplers give, and passes on no more than that among enough recoveries."""
    frame, means = pair.arm, shift_gap(pair)
    size, width, chance = np.abs(means.size), means.width, means.chance + means.allowed
    if pair.is_comparable:
        whole = distance_gap(pair)
        size, width, chance = np.where(
            np.isfinite(whole.size), [whole.size, whole.width, whole.chance], [size, width, chance]
        )
    what = f"the posterior lies over {criteria.gross:g} widths from that of {pair.reference.design.name}"
    table = _counted(frame, strata, size, width, size - 3 * np.sqrt(chance) > criteria.gross, what)
    n, cases, truths = table.n.to_numpy(), table.cases.to_numpy(), len(np.unique(frame.injections))
    # Many truths stand for a population, of which repeats show no more.
    independent = np.minimum(n, truths) if truths >= FEWEST_TO_SPLIT or frame.design.ensemble.calibrated else n
    bound = clopper_pearson(cases * independent / n, independent, 1 - 2 * criteria.tail)[1]
    is_clean = cases <= GROSS_CHANCE * n
    return table.assign(
        tolerance=criteria.coverage,
        p_value=binomial_above(cases, n, GROSS_CHANCE),
        inside=is_clean & (bound <= criteria.coverage),
        can_pass=2 * n >= pair.counted(strata, frame.parameters)[table.index],
        clusters=independent,
        needed=np.maximum(np.where(is_clean, independent + 1, 2 * independent), fewest_to_exclude_gross(criteria)),
        failed=table.failed + len(pair.reference.doubtful_injections),
    )


def outliers(pair: Pair, strata: Sequence[Stratum], _: Criteria) -> pd.DataFrame:
    """Truths far outside their posteriors. Exact inference bounds the chance of so extreme a rank."""
    frame = pair.arm
    tail = np.maximum(1 / (pair.ess[0] + 1), GROSS_CHANCE)
    size = np.where(frame.finished[["repeat"]] == 0, np.abs(in_widths(frame.error, frame["sd"])), np.nan)
    chosen = (size > OUTLIER_WIDTHS) & (np.abs(frame["smoothed_rank"] - 0.5) > 0.5 - tail)
    what = f"the estimate lies over {OUTLIER_WIDTHS:g} posterior widths from the truth"
    table = _counted(frame, strata, size, frame["sd"], chosen, what)
    p_value = binomial_above(table.cases.to_numpy(), table.n.to_numpy(), min(2 * float(tail.mean()), 1))
    return table.assign(p_value=p_value, can_pass=False, is_idle=table.cases == 0)


def missed_mode(pair: Pair, strata: Sequence[Stratum], _: Criteria) -> pd.DataFrame:
    """Even one blocks a pass."""
    n, cases = counts(np.ones((len(pair.arm.finished), 1), bool), strata), counts(pair.arm.missed[:, None], strata)
    findings = [
        f"In {k:,} of {recoveries(total)} the truth fits the data far better than any sample"
        for k, total in zip(cases, n, strict=True)
    ]
    return pd.DataFrame(
        cells(pair.arm, strata, [ALL])
        | {"n": n, "cases": cases, "estimate": cases / n, "se": np.sqrt(np.maximum(cases, 1)) / n, "finding": findings}
        | {"p_value": binomial_above(cases, n, MISSED_MODE_CHANCE)}
    )


def _failure_row(name: str, failed: Real, finished: Real) -> dict[str, Any]:
    test = stats.ks_2samp(failed, finished)
    ranges = ("{:.3g} to {:.3g}".format(*np.quantile(values, [0.05, 0.95])) for values in (failed, finished))
    finding = "The {:,} injections that failed have {} mostly from {}, and the others from {}"
    return {"estimate": test.statistic, "p_value": test.pvalue, "finding": finding.format(len(failed), name, *ranges)}


def failures(pair: Pair, strata: Sequence[Stratum], _: Criteria) -> pd.DataFrame:
    """Failures that depend on the truth select the rest. Kolmogorov-Smirnov, with one value for each injection."""
    frame = pair.arm
    lost = frame.units[frame.units.status == "failed"].drop_duplicates("injection")
    truths = pd.DataFrame([json.loads(text) for text in lost.failed_truth])
    injections, firsts = np.unique(frame.injections, return_index=True)
    kept, rows = firsts[~np.isin(injections, lost.injection)], []
    for name in set(frame.parameters).intersection(truths) - {LIKELIHOOD, SKY}:
        values = truths[name].dropna().to_numpy(float), frame.column("truth", name)[kept]
        failed, finished = (each % PERIODS[name] if name in PERIODS else each for each in values)
        if np.isfinite(finished).any():
            rows.append({"name": name} | _failure_row(name, failed, finished[np.isfinite(finished)]))
    if not rows:
        return pd.DataFrame(columns=["parameter"])
    labels = {"arm": frame.design.name, "ensemble": frame.design.ensemble.value, "stratum": strata[0].name}
    n = int(frame.units.status.isin(["failed", *FINISHED]).sum())
    table = pd.DataFrame(rows).sort_values("name").assign(**labels, inside=False, can_pass=False)
    return worst_of(table.assign(n=n, cases=len(frame.failed_injections)), ALL)
