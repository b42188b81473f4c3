"""Bayes factors between two arms that analyse the same data, and how often they prefer the wrong model."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from chirpcheck.assess.design import ArmDesign
from chirpcheck.assess.statistics.intervals import clopper_pearson

THRESHOLDS = (3.0, 10.0, 100.0)
"""Bayes factors above which the model counts as preferred."""
SNR_EDGES = (0.0, 8.0, 12.0, 20.0, 35.0, 60.0, 100.0, np.inf)


def bayes_factors(recoveries: pd.DataFrame, model: str, against: str) -> pd.DataFrame:
    """One row for each unit, with no factor where either recovery has none. The two errors are independent."""
    first, second = (recoveries[recoveries.arm == arm].set_index(["injection", "repeat"]) for arm in (model, against))
    first, second = first.align(second, join="inner", axis=0)
    table = pd.DataFrame(
        {
            "log_bayes_factor": first.log_bayes_factor - second.log_bayes_factor,
            "error": np.hypot(first.log_bayes_factor_error.astype(float), second.log_bayes_factor_error.astype(float)),
            "optimal_snr": first.optimal_snr,
            "flagged": (first.status == "flagged") | (second.status == "flagged"),
        }
    )
    return table[(first.status != "not_selected") & (second.status != "not_selected")].reset_index()


def preference_rates(
    factors: pd.DataFrame, model: ArmDesign, against: ArmDesign, against_holds_truths: bool
) -> pd.DataFrame:
    """How often the model is preferred: falsely where the other arm describes the signals, and else as a detection."""
    kind = "false preference" if against_holds_truths else "detection"
    rows = [row | {"kind": kind} for row in _rates(factors, -np.inf, np.inf)]
    for lower, upper in pairwise(SNR_EDGES):
        part = factors[(factors.optimal_snr >= lower) & (factors.optimal_snr < upper)]
        rows += [row | {"kind": kind} for row in _rates(part, lower, upper)] if 0 < len(part) < len(factors) else []
    for arm, sign in ((against, 1), (model, -1)):
        if arm.ensemble.value == "prior-predictive" and not arm.mismatches:
            first = factors[factors["repeat"] == 0]  # repeats of one truth are no independent draws
            rows += _calibration(first.assign(log_bayes_factor=sign * first.log_bayes_factor), arm.name)
    return pd.DataFrame(rows)


def _rates(factors: pd.DataFrame, lower: float, upper: float) -> Iterator[dict[str, Any]]:
    """A missing factor could have gone either way, so it widens the interval. Repeats count as their injection."""
    count, missing = len(factors), int(factors.log_bayes_factor.isna().sum())
    share = max(factors.injection.nunique(), 1) / max(count, 1) if factors.injection.nunique() > 1 else 1.0
    for threshold in THRESHOLDS if count else ():
        preferred = int((factors.log_bayes_factor > np.log(threshold)).sum())
        yield {
            "snr_lower": lower,
            "snr_upper": upper,
            "threshold": threshold,
            "n": count,
            "preferred": preferred,
            "missing": missing,
            "rate": preferred / count,
            "lower": float(clopper_pearson(share * preferred, share * count, 0.9)[0]),
            "upper": float(clopper_pearson(share * (preferred + missing), share * count, 0.9)[1]),
        }


def _calibration(factors: pd.DataFrame, true_arm: str) -> list[dict[str, Any]]:
    """Under the true model's prior, the other's Bayes factor exceeds k at most once in k (Markov's inequality)."""
    return [
        row
        | {"kind": f"calibration under {true_arm}"}
        | {"p_value": min(1.0, len(THRESHOLDS) * stats.binom.sf(row["preferred"] - 1, row["n"], 1 / row["threshold"]))}
        for row in _rates(factors, -np.inf, np.inf)
    ]
