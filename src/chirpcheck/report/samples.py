"""Posteriors as they are shown: times from a nearby origin, and angles away from their cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chirpcheck.artifacts.parquet import read_columns
from chirpcheck.errors import InputError
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.parameters import PERIODS
from chirpcheck.report.choice import Choice
from chirpcheck.report.overlay import estimates_of
from chirpcheck.report.shown import Case, recoveries_of
from chirpcheck.report.symbols import MILLISECONDS, Symbols, with_unit

CONCENTRATED = 0.5
"""The length of the mean direction above which an angle is drawn about that direction."""


@dataclass(frozen=True)
class Sample:
    arm: str
    place: int
    """Of the arm in the overlay."""
    case: Case
    columns: Columns
    """Those that vary."""
    weights: Real
    truth: dict[str, float]

    def move(self, name: str, origin: float, scale: float = 1.0, period: float | None = None) -> None:
        """To the distance from `origin`, or for an angle to the turn that is centred there."""
        both: tuple[dict[str, Any], ...] = (self.columns, self.truth)
        for values in both:
            if name in values:
                offset = values[name] - origin
                values[name] = (offset + period / 2) % period - period / 2 + origin if period else scale * offset


def quantiles(values: Real, weights: Real, *levels: float) -> Real:
    """Interpolated as in the table `estimates`."""
    order = np.argsort(values, kind="stable")
    return np.interp(levels, (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum(), values[order])


def _columns(choice: Choice, path: str, names: Sequence[str]) -> tuple[Columns, Real]:
    file = choice.content.run.locate(path)
    try:
        columns, _ = read_columns(file)
    except (OSError, ValueError):
        raise InputError(f"Cannot read {file}", "Run the campaign again to restore it.") from None
    if "theta_jn" in columns:
        columns.setdefault("viewing_angle", np.arccos(np.abs(np.cos(columns["theta_jn"]))))
    kept, weights = columns["weight"] > 0, columns["weight"]
    varying = {name: columns[name][kept] for name in names if name in columns and np.ptp(columns[name][kept])}
    return varying, weights[kept] / weights.sum()


def read_samples(choice: Choice, arms: Sequence[str], cases: Sequence[Case], names: Sequence[str]) -> list[Sample]:
    content, samples = choice.content, []
    rows = estimates_of(content, arms, cases).dropna(subset="truth")
    truths: dict[tuple[str, int, int], dict[str, float]] = {}
    for row in rows[rows.parameter.isin(names)].itertuples():
        truths.setdefault((row.arm, row.injection, row.repeat), {})[row.parameter] = row.truth
    for row in recoveries_of(content.table("recoveries"), arms, cases).itertuples():
        case, (columns, weights) = (row.injection, row.repeat), _columns(choice, row.posterior, names)
        samples.append(Sample(row.arm, arms.index(row.arm), case, columns, weights, truths.get((row.arm, *case), {})))
    return sorted(samples, key=lambda sample: (sample.place, sample.case))


def _unwrap(samples: Sequence[Sample], name: str, period: float) -> None:
    direction = np.mean([each.weights @ np.exp(2j * np.pi * each.columns[name] / period) for each in samples])
    centre = np.angle(direction) / (2 * np.pi) % 1 if abs(direction) > CONCENTRATED else 0.5
    for sample in samples:
        sample.move(name, centre * period, period=period)


def settle(samples: Sequence[Sample], name: str, symbols: Symbols) -> str:
    """Moves the parameter to where it draws well, and returns the label of its axis.

    Where the cases have different truths, each is measured from its own. A GPS time always is, or else from the
    nearest tenth of a second.
    """
    samples = [sample for sample in samples if name in sample.columns]
    origins = {sample.case: sample.truth[name] for sample in reversed(samples) if name in sample.truth}
    symbol, unit, is_time = symbols.symbol(name), symbols.unit(name), symbols.is_time(name)
    scale = MILLISECONDS if is_time else 1.0
    if len(origins) == len({sample.case for sample in samples}) and (is_time or len(set(origins.values())) > 1):
        for sample in samples:
            sample.move(name, origins[sample.case], scale)
            if name in PERIODS:
                sample.move(name, 0, period=PERIODS[name])
        return with_unit(rf"$\Delta${symbol}", unit)
    if is_time:
        origin = round(float(quantiles(samples[0].columns[name], samples[0].weights, 0.5)[0]), 1)
        for sample in samples:
            sample.move(name, origin, scale)
        return f"{with_unit(symbol, unit)} from\n{origin:.1f} s"
    if name in PERIODS:
        _unwrap(samples, name, PERIODS[name])
    return with_unit(symbol, unit)
