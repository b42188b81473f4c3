"""The descriptive tables: bias, contrasts, coverage, ranks, PP curves and zero-noise shifts.

Some also carry working columns, such as `clusters`, which the verdicts use and the written tables leave out.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chirpcheck.artifacts.measurement import Forecast
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.measure.marginal import wrap
from chirpcheck.assess.parameters import LIKELIHOOD, LINEAR_ACCURACY, SKY
from chirpcheck.assess.statistics.intervals import (
    clopper_pearson,
    clustered_mean,
    design_effect,
    in_widths,
    mcnemar,
    rank_p_values,
    rank_tests,
    simultaneous_band,
)
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, cells, each_stratum, means
from chirpcheck.numerics.arrays import Real

JUDGED_LEVEL = 0.9


def _filled(columns: dict[str, object]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table[table.n > 0]


def bias_table(frame: Frame, strata: Sequence[Stratum]) -> pd.DataFrame:
    n, mean, se, _ = each_stratum(clustered_mean, frame.error, frame, strata)
    median_error = wrap(frame["median"] - frame["truth"], frame.periods)
    _, median_mean, median_se, _ = each_stratum(clustered_mean, median_error, frame, strata)
    z_n, z_mean, z_se, clusters = each_stratum(clustered_mean, frame.z, frame, strata)
    z_variance = (means(frame.z**2, strata) - z_mean**2) * z_n / np.maximum(z_n - 1, 1)
    return _filled(
        cells(frame, strata)
        | {"n": n, "mean": mean, "se": se, "median_mean": median_mean, "median_se": median_se}
        | {"z_n": z_n, "z_mean": z_mean, "z_se": z_se, "clusters": clusters}
        | {"z_sd": np.sqrt(np.where(z_n > 1, np.abs(z_variance), np.nan))}
        | {"width90": means(frame["width0.9"], strata)}
        | {"information_gain": means(frame["information_gain"], strata)}
    )


def _paired_cells(pair: Pair, strata: Sequence[Stratum]) -> dict[str, Any]:
    """With the reference's failed and doubtful recoveries counted against each cell."""
    frame, doubtful = pair.arm, pair.reference.doubtful_injections
    labels = cells(frame, strata)
    lost = [np.isin(doubtful, frame.injections[stratum.members]).sum() for stratum in strata]
    return labels | {"failed": labels["failed"] + np.repeat(lost, len(frame.parameters))}


def _mean_differences(pair: Pair, strata: Sequence[Stratum]) -> dict[str, Any]:
    n, mean, se, _ = each_stratum(clustered_mean, pair.difference, pair.arm, strata)
    z_n, z_mean, z_se, clusters = each_stratum(clustered_mean, pair.z, pair.arm, strata)
    return {"n": n, "mean": mean, "se": se, "z_n": z_n, "z_mean": z_mean, "z_se": z_se, "clusters": clusters}


def _coverage_changes(pair: Pair, strata: Sequence[Stratum]) -> dict[str, Any]:
    change = pair.covered_change(JUDGED_LEVEL)
    n, net, net_se, clusters = each_stratum(clustered_mean, change, pair.arm, strata)
    discordant = np.nan_to_num(means(np.abs(change), strata))
    lost, gained = (np.round(np.nan_to_num(n * (discordant + sign * net) / 2)) for sign in (-1, 1))
    effect = design_effect(n, discordant - net**2, net_se, clusters)
    p_value = np.where(n > 0, mcnemar(lost / effect, gained / effect), np.nan)
    return {"n": n, "lost": lost, "gained": gained, "effect": effect, "mcnemar_p": p_value}


def difference_table(pair: Pair, strata: Sequence[Stratum]) -> pd.DataFrame:
    return _filled(_paired_cells(pair, strata) | _mean_differences(pair, strata))


def coverage_change_table(pair: Pair, strata: Sequence[Stratum]) -> pd.DataFrame:
    return _filled(_paired_cells(pair, strata) | _coverage_changes(pair, strata))


def contrast_table(pair: Pair, strata: Sequence[Stratum]) -> pd.DataFrame:
    widening = in_widths(pair.arm["sd"], pair.reference_sd)
    return _filled(
        cells(pair.arm, strata)
        | _coverage_changes(pair, strata)
        | _mean_differences(pair, strata)
        | {"z_rms": np.sqrt(means(pair.z**2, strata))}
        | {"width_ratio": np.exp(means(np.log(np.where(widening > 0, widening, np.nan)), strata))}
        | {"reference": pair.reference.design.name, "paired": pair.shares_noise}
    )


def coverage_table(frame: Frame, strata: Sequence[Stratum], level: float) -> pd.DataFrame:
    """`n` counts the failed recoveries: `lower` supposes that none of them covered, and `upper` that all did."""
    labels = cells(frame, strata)
    finished, share, se, clusters = each_stratum(clustered_mean, frame.covered(level), frame, strata)
    covered, n = np.round(finished * np.nan_to_num(share)), finished + labels["failed"]
    effect = design_effect(finished, share * (1 - share), se, clusters)
    table = pd.DataFrame(
        labels
        | {"level": level, "n": n, "covered": covered, "effect": effect}
        | {"lower": clopper_pearson(covered / effect, n / effect)[0]}
        | {"upper": clopper_pearson((covered + labels["failed"]) / effect, n / effect)[1]}
        | {"width": means(frame[f"width{level}"], strata)}
        | {"information_gain": means(frame["information_gain"], strata)}
    )
    return table[finished > 0]


def _independent(frame: Frame, field: str) -> Real:
    """Only each injection's first repeat, since the ranks of one truth are correlated."""
    return np.where(frame.finished[["repeat"]].to_numpy() == 0, frame[field], np.nan)


def rank_table(frame: Frame, strata: Sequence[Stratum]) -> pd.DataFrame:
    ranks = _independent(frame, "smoothed_rank")
    n, distance, mean, square = each_stratum(lambda values, _: rank_tests(values), ranks, frame, strata)
    scores = {"n": n, "score_mean": mean, "score_rms": np.sqrt(square)}
    return _filled(cells(frame, strata) | scores | rank_p_values(n, distance, mean, square))


def pp_table(frame: Frame) -> pd.DataFrame:
    curves = [pd.DataFrame()]
    for parameter, column in zip(frame.parameters, _independent(frame, "smoothed_rank").T, strict=True):
        if len(ranks := np.sort(column[np.isfinite(column)])):
            levels, lower, upper = simultaneous_band(len(ranks))
            fraction = np.searchsorted(ranks, levels, side="right") / len(ranks)
            labels = {"arm": frame.design.name, "parameter": parameter, "n": len(ranks)}
            curves.append(
                pd.DataFrame(labels | {"level": levels, "fraction": fraction, "lower": lower, "upper": upper})
            )
    return pd.concat(curves)


def _beside_forecast(forecast: Forecast, name: str, measured: Mapping[str, Any], sd: float) -> dict[str, Any]:
    prediction, shift = forecast.predictions[name], measured["shift"]
    flags = list(prediction.flags)
    if np.isnan(measured["shift_sigma"]):
        flags.append("multimodal")  # its mean lies between the modes, where no forecast aims
    elif abs(prediction.shift - shift) > LINEAR_ACCURACY * abs(shift) + 2 * measured["error_sigma"] * sd:
        flags.append("misses the measured shift")
    return {
        "predicted": prediction.shift,
        "predicted_sigma": float(in_widths(prediction.shift, np.asarray(sd))),
        "fitted": prediction.fitted,
        "fitted_sigma": float(in_widths(np.array(prediction.fitted, float), np.asarray(sd))),
        "mismatch": forecast.mismatch,
        "optimal_snr": forecast.snr,
        "critical_snr": forecast.critical_snr(name),
        "flags": "; ".join(flags) or None,
    }


def shift_table(pair: Pair) -> pd.DataFrame:
    """Each zero-noise shift beside its linear prediction."""
    frame, rows = pair.arm, []
    z, error = pair.shift()
    for row, column in np.argwhere(np.isfinite(pair.difference)):
        name, forecast = frame.parameters[column], frame.forecasts[row]
        if name in (LIKELIHOOD, SKY):
            continue
        entry = {"injection": frame.injections[row], "parameter": name, "shift": pair.difference[row, column]}
        entry |= {"shift_sigma": z[row, column], "error_sigma": error[row, column]}
        if forecast and name in forecast.predictions:
            entry |= _beside_forecast(forecast, name, entry, pair.reference_sd[row, column])
        rows.append(entry)
    return pd.DataFrame(rows).assign(arm=frame.design.name, reference=pair.reference.design.name)
