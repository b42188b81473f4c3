"""Parts of an arm that are judged on their own, and the parts of the claimed region that no injection reached."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.parameters import ALL, FEWEST_TO_SPLIT, LIKELIHOOD, has_edges
from chirpcheck.assess.statistics.intervals import Ints, column_mean, in_widths
from chirpcheck.numerics.arrays import Real

VARIABLES = {"mass": "chirp_mass", "mass_ratio": "mass_ratio", "spin": "chi_eff", "orientation": "viewing_angle"}
TELLING = ("mass_ratio", "chirp_mass", "chi_eff", "chi_p", "theta_jn")
"""The parameters by which an injection is best known."""
NEAR_EDGE = 1.5
"""In posterior widths, or in tenths of the prior's range where that is less."""
FAR = "true_edge=far"
LOUD_EXCESS = 4.0
"""Standard deviations of residual power in a band, beyond which the data are not called stationary."""
WIDE_GAP = 0.1


@dataclass(frozen=True)
class Stratum:
    name: str
    members: NDArray[np.bool_]
    failed: int
    """Failed recoveries that may belong here. Where nothing tells, that is all of them."""
    variable: str | None = None
    defined_by: str | None = None
    lower: float | None = None
    upper: float | None = None


def edge_distances(frame: Frame, field: str) -> dict[str, Real]:
    """How far inside its prior's nearer edge each value lies, in the unit of NEAR_EDGE. Negative outside."""
    distances = {}
    for name, (lower, upper) in frame.design.bounds.items():
        if has_edges(name) and name in frame.parameters:
            values = frame.column(field, name)
            unit = np.minimum(frame.column("sd", name), (upper - lower) / 10)
            distances[name] = in_widths(np.minimum(values - lower, upper - values), unit)
    return distances


def _split(frame: Frame, variable: str, defined_by: str, values: Real, parts: Mapping[str, Any]) -> list[Stratum]:
    """Nothing where one part holds every recovery, since that would repeat the whole."""
    prefix, failed = "true_" * (defined_by == "truth"), len(frame.failed_injections)
    filled = {label: members for label, members in parts.items() if members.any()}
    return [
        Stratum(
            f"{prefix}{variable}={label}",
            members,
            failed,
            variable,
            defined_by,
            min(values[members]),
            max(values[members]),
        )
        for label, members in filled.items()
        if len(filled) > 1
    ]


def _by_quantile(frame: Frame, variable: str, defined_by: str, values: Real) -> list[Stratum]:
    injections = len(np.unique(frame.injections))
    if injections < FEWEST_TO_SPLIT or not np.isfinite(values).all():
        return []
    labels = ("low", "middle", "high") if injections >= 3 * FEWEST_TO_SPLIT else ("low", "high")
    if np.allclose(values, values[0], rtol=1e-6):
        return []
    index = np.digitize(values, np.quantile(values, np.arange(1, len(labels)) / len(labels)))
    return _split(frame, variable, defined_by, values, {label: index == place for place, label in enumerate(labels)})


def _physical(frame: Frame, defined_by: str, field: str, snr: str) -> Iterator[Stratum]:
    for variable, parameter in VARIABLES.items():
        yield from _by_quantile(frame, variable, defined_by, frame.column(field, parameter))
    yield from _by_quantile(frame, "snr", defined_by, frame.finished[snr].to_numpy(float))
    if distances := edge_distances(frame, field):
        nearest = np.fmin.reduce(list(distances.values()))
        yield from _split(
            frame, "edge", defined_by, nearest, {"near": nearest < NEAR_EDGE, "far": nearest >= NEAR_EDGE}
        )


def whole(frame: Frame) -> Stratum:
    return Stratum(ALL, np.ones(len(frame.finished), bool), len(frame.failed_injections))


def by_data(frame: Frame) -> list[Stratum]:
    """Exact inference stays calibrated within each of these, since the truth has no say in them."""
    if not frame.design.ensemble.calibrated:
        return []
    columns = [statistic == "excess" for _, _, statistic in frame.residual_names]
    excess = np.fmax.reduce(frame.residuals[:, columns], axis=1, initial=np.nan)
    states = {"stationary": excess < LOUD_EXCESS, "excess_power": excess >= LOUD_EXCESS}
    return [
        *_physical(frame, "data", "median", "matched_filter_snr"),
        *_split(frame, "data_state", "data", excess, states),
    ]


def by_truth(frame: Frame) -> list[Stratum]:
    """Each is a selection on the truth, in which only a contrast with closure means anything."""
    strata = list(_physical(frame, "truth", "truth", "optimal_snr"))
    injections = np.unique(frame.injections)
    stands_alone = len(injections) < len(frame.injections) or frame.design.ensemble == Ensemble.ZERO_NOISE
    if stands_alone and 1 < len(injections) < FEWEST_TO_SPLIT and not frame.design.ensemble.calibrated:
        for index in injections:
            failed = int(np.sum(frame.failed_injections == index))
            strata.append(
                Stratum(f"injection={index}", frame.injections == index, failed, "injection", "truth", index, index)
            )
    return strata


def injection_labels(frame: Frame) -> dict[int, str]:
    """Each of a few injections, by the first true values that are enough to tell them apart."""
    injections, rows = np.unique(frame.injections, return_index=True)
    if len(injections) >= FEWEST_TO_SPLIT:
        return {}
    truths = {name: frame.column("truth", name)[rows] for name in (*TELLING, *frame.parameters)}
    truths["SNR"] = frame.finished.optimal_snr.to_numpy(float)[rows]
    labels: list[tuple[str, ...]] = [() for _ in injections]
    for name, values in truths.items():
        longer = [(*label, f"{name} {value:.3g}") for label, value in zip(labels, values, strict=True)]
        if name != LIKELIHOOD and np.isfinite(values).all() and len(set(longer)) > len(set(labels)):
            labels = longer
    return {int(index): ", ".join(label) for index, label in zip(injections, labels, strict=True) if label}


def _description(stratum: Stratum, labels: Mapping[int, str]) -> str | None:
    if stratum.variable == "injection":
        return labels.get(int(stratum.lower or 0))
    quantity = (VARIABLES | {"snr": "SNR"}).get(stratum.variable or "")
    return quantity and f"{quantity} {stratum.lower:.3g} to {stratum.upper:.3g}"


def strata_table(frame: Frame, strata: Sequence[Stratum]) -> pd.DataFrame:
    labels = injection_labels(frame)
    rows = [
        (s.name, s.variable, s.defined_by, s.lower, s.upper, s.members.sum(), _description(s, labels))
        for s in strata
        if s.variable
    ]
    table = pd.DataFrame(rows, columns=["stratum", "variable", "defined_by", "lower", "upper", "n", "description"])
    return table.assign(arm=frame.design.name)


def each_stratum(
    statistic: Callable[[Real, Ints], Real], values: Real, frame: Frame, strata: Sequence[Stratum]
) -> Real:
    """A statistic's rows, each flattened by stratum and then by column, in the order of `cells`."""
    return np.hstack([statistic(values[s.members], frame.clusters(s.members)) for s in strata])


def means(values: Real, strata: Sequence[Stratum]) -> Real:
    return np.hstack([column_mean(values[stratum.members]) for stratum in strata])


def counts(flags: NDArray[np.bool_], strata: Sequence[Stratum]) -> Ints:
    return np.hstack([flags[stratum.members].sum(axis=0) for stratum in strata])


def cells(frame: Frame, strata: Sequence[Stratum], columns: Sequence[str] | None = None) -> dict[str, Any]:
    columns = frame.parameters if columns is None else columns
    return {
        "arm": frame.design.name,
        "ensemble": frame.design.ensemble.value,
        "parameter": list(columns) * len(strata),
        "stratum": [stratum.name for stratum in strata for _ in columns],
        "failed": np.repeat([stratum.failed for stratum in strata], len(columns)),
    }


def unreached_table(frame: Frame, claim: Mapping[str, tuple[float, float]]) -> pd.DataFrame:
    """Stretches of over a tenth of a claimed range that hold no finished injection."""
    claimed = claim or {name: ends for name, ends in frame.design.bounds.items() if has_edges(name)}
    rows = []
    for name, (lower, upper) in claimed.items():
        values = frame.finished.optimal_snr.to_numpy(float) if name == "network_snr" else frame.column("truth", name)
        if name == "geocent_time" or not np.isfinite([lower, upper]).all() or not np.isfinite(values).any():
            continue
        marks = np.unique([lower, upper, *values[(values > lower) & (values < upper)]])
        fractions = np.diff(marks) / (upper - lower)
        rows += [(name, marks[i], marks[i + 1], fractions[i]) for i in np.flatnonzero(fractions > WIDE_GAP)]
    return pd.DataFrame(rows, columns=["parameter", "lower", "upper", "fraction"]).assign(arm=frame.design.name)
