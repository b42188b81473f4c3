"""The headline's sentences on a campaign's `compare` and `stack`, which describe and give no verdict."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from chirpcheck.assess.verdicts.phrases import ARMS_TOLD, counted, two_digits

STRONG = 10.0
"""The Bayes factor that the headline counts as a preference."""
MOST_TOO_FAR = 0.05
"""The share of a catalogue's events that may lie too far from its estimate."""


def _comparison(name: str, factors: pd.DataFrame, rates: pd.DataFrame) -> str:
    if len(factors) == 1 and pd.notna((only := factors.iloc[0]).log_bayes_factor):
        error = f" \N{PLUS-MINUS SIGN} {only.error:.1f}" if pd.notna(only.error) else ""
        return f"{name}: the log Bayes factor is {only.log_bayes_factor:+.1f}{error}."
    known = factors.log_bayes_factor.dropna()
    how = "wrongly " if (rates.kind == "false preference").any() else ""
    count = f"{(known > math.log(STRONG)).sum():,} of {counted(len(known), 'recovery')}"
    return f"{name}: a Bayes factor over {STRONG:g} {how}prefers the model in {count}."


def _critical(row: Any) -> str:
    """Where the shift may be 0, the catalogue that would show it has no upper bound."""
    if math.isfinite(row.critical_upper):
        sizes = (math.ceil(size) for size in (row.critical_events, row.critical_lower, row.critical_upper))
        return "; the bias reaches the statistical error at {:,} events ({:,} to {:,})".format(*sizes)
    return ", which may be chance" if math.isfinite(row.shift_error) else ""


def _stack(row: Any) -> str:
    opening = f"{row.arm}: in a catalogue of {counted(row.events, 'event')}, {row.parameter}"
    if row.too_far > MOST_TOO_FAR * row.events:
        return f"{opening} has no value that the events share."
    if math.isnan(row.shift_sigma):
        return (
            f"{opening} lies between {row.lower90:.3g} and {row.upper90:.3g} at 90%, and its truth is {row.truth:.3g}."
        )
    shift = f"{two_digits(abs(row.shift_sigma))} of the catalogue's widths"
    return f"{opening} lies {shift} from that of {row.reference}{_critical(row)}."


def catalogue_findings(tables: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    factors, rates, stacks = (tables[name] for name in ("model_comparisons", "model_preferences", "stacks"))
    for name in factors.comparison.unique()[:ARMS_TOLD]:
        yield _comparison(name, factors[factors.comparison == name], rates[rates.comparison == name])
    whole = stacks.sort_values("events", kind="stable").drop_duplicates(["arm", "parameter"], keep="last")
    whole = whole.astype(dict.fromkeys(("shift_sigma", "shift_error", "critical_upper"), float))
    worst = whole.sort_values("shift_sigma", key=abs, ascending=False, kind="stable").drop_duplicates("parameter")
    yield from map(_stack, worst.head(ARMS_TOLD).itertuples())
