"""What went wrong in one arm, or how a real event's arms differ, for a reader who has not seen the manual."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from chirpcheck.assess.parameters import ALL, COHERENT, CORRELATIONS, EVIDENCE, LIKELIHOOD, SKY
from chirpcheck.assess.verdicts.phrases import counted, left_over, listed, size, two_digits

Row = Mapping[str, Any]
NOTABLE_RATIO = 1.2
"""Of two posteriors' widths."""
NAMES = {
    SKY: "the sky position",
    LIKELIHOOD: "the likelihood",
    CORRELATIONS: "the correlations",
    EVIDENCE: "the evidence",
}
_SIZED = {
    "bias": "{name} comes out {size} too {high}, on average in {recoveries}",
    "contrast": "{name} comes out {size} {high}er than in {reference}, on average{cases}",
    "shift": "{name} comes out {up_to}{size} {high}er than in {reference}{cases}",
    "sampler": "{name} comes out {up_to}{size} {high}er than in {reference}, which has only another sampler{cases}",
    "rms": "{name} moves by {size} rms from where {reference} puts it{cases}",
    "distance": "the posterior of {name} differs by {size} from that in {reference}{ratio}{cases}",
    "sampler_distance": "the posterior of {name} differs by {size} from that in {reference}, which has only another "
    "sampler{cases}",
    "gross": "in {count} of {recoveries}, {name} lies about {size} from where {reference} puts it",
    "outliers": "in {count} of {recoveries}, {name} misses the truth by about {size}",
}
_OUTCOMES = {
    "untested": "not yet tested",
    "supported": "which the follow-up supports",
    "contradicted": "though the follow-up contradicts it",
    "undecided": "which the follow-up leaves open",
}


def _lower(sentence: str) -> str:
    return sentence[:1].lower() + sentence[1:]


def _is_worse_part(corner: Row, whole: Row) -> bool:
    """Some part of an arm is always the worst. That is news only for a named injection, or a much larger error."""
    if corner["arm"] != whole["arm"] or not (whole["stratum"] == ALL != corner["stratum"]):
        return False
    least = 0.9 if corner["stratum"].startswith("injection=") else 1.5
    return bool(corner["widths"] and whole["widths"] and abs(corner["widths"]) > least * abs(whole["widths"]))


def _cases(row: Row) -> str:
    total = counted(row["n"], "recovery")
    return f"; it is clearly beyond the tolerance in {row['cases']:,} of {total}" if row["cases"] else f" in {total}"


def _cause(diagnosis: Row) -> str:
    """The first word of an outcome is one of four that the store documents."""
    outcome = _OUTCOMES.get((diagnosis["outcome"] or "").partition(":")[0])
    return ", ".join(filter(None, (_lower(diagnosis["cause"]), outcome)))


def named(parameters: list[str], most: int = 4) -> str:
    return listed((NAMES.get(name, name) for name in parameters), most)


@dataclass(frozen=True)
class Findings:
    summary: Row
    tables: Mapping[str, pd.DataFrame]

    def _cell(self, table: str, row: Row, column: str) -> Any:
        rows = self.tables[table]
        for key in {"arm", "parameter", "stratum"} & set(rows):
            rows = rows[rows[key] == row[key]]
        return next(iter(rows[column].dropna()), None)

    def _size(self, row: Row) -> str:
        return size(row["parameter"], row["widths"], row["physical"], self.summary.get("units", {}))

    def _width_ratio(self, row: Row) -> str:
        ratio = self._cell("closure_contrasts", row, "width_ratio") or 1
        factor = max(ratio, 1 / ratio)
        return f", and is {two_digits(factor)} times {'wider' if ratio > 1 else 'narrower'}" * (factor > NOTABLE_RATIO)

    def _ranks(self, row: Row, name: str) -> str:
        mean, scatter = (self._cell("bias", row, column) for column in ("z_mean", "z_sd"))
        opening = f"in {counted(row['n'], 'recovery')}, the truth does not fall where the posteriors say for {name}"
        if mean is None or scatter is None or row["parameter"] == LIKELIHOOD:
            return opening
        return f"{opening}: errors average {mean:+.2f} widths and scatter by {scatter:.2f}, in place of 0 and 1"

    def clause(self, row: Row) -> str:
        name = named([row["parameter"]])
        if row["test"] in _SIZED and row["widths"] is not None:
            return _SIZED[row["test"]].format(
                name=name,
                size=self._size(row),
                high="high" if row["widths"] > 0 else "low",
                reference=row["reference"],
                recoveries=counted(row["n"], "recovery"),
                count=f"{row['cases'] or 0:,}",
                up_to="up to " * (row["n"] > 1),
                ratio=self._width_ratio(row) if row["test"] == "distance" else "",
                cases=_cases(row) * (row["n"] > 1),
            )
        if row["test"] == "ranks":
            return self._ranks(row, name)
        if signal := left_over(row):
            return f"the best fit leaves {signal} in the data"
        is_told = row["parameter"] in (ALL, COHERENT, CORRELATIONS, EVIDENCE)
        return _lower(row["finding"]) if is_told else f"for {name}, {_lower(row['finding'])}"

    def place(self, row: Row) -> str:
        """The part of its arm that a row is about."""
        description = self._cell("strata", row, "description")
        if row["stratum"].startswith("injection="):
            return f"at {row['stratum'].replace('=', ' ')}" + (f" ({description})" if description else "")
        return f"for {description or row['stratum']}"

    def _failure(self, row: Row) -> Iterator[str]:
        yield self.clause(row) if row["stratum"] == ALL else f"{self.place(row)}, {self.clause(row)}"
        if (corner := self.summary["worst_corner"]) and _is_worse_part(corner, row):
            name = named([corner["parameter"]])
            yield f"it is worst {self.place(corner)}, where {name} is off by {self._size(corner)}"
        if row["others"] and row["question"] == "parameters":
            yield f"also wrong: {named(row['others'])}"

    def failing_arm(self, arm: str) -> str:
        first, *clauses = (text for row in self.summary["failures"] if row["arm"] == arm for text in self._failure(row))
        causes = [_cause(row) for row in self.summary["diagnoses"] if row["arm"] == arm]
        clauses += [f"suspected cause: {'; or '.join(dict.fromkeys(causes))}"] if causes else []
        # A name keeps its case, and only the first clause of a failure can start with one.
        return " ".join([f"{arm}: {first}.", *(f"{text[0].upper()}{text[1:]}." for text in clauses)])

    def differing_arm(self, arm: str) -> str:
        """Of a real event. A posterior with several modes has no shift, only a distance."""
        lead, *others = (row for row in self.summary["differences"] if row["arm"] == arm)
        is_shift = lead["widths"] is not None and abs(lead["widths"]) > lead["wasserstein"] / 2
        as_distance = {"test": "distance", "widths": lead["wasserstein"], "physical": None}
        clause = self.clause(
            lead | {"test": "shift", "n": 1, "cases": None, "stratum": ALL} | ({} if is_shift else as_distance)
        )
        also = f" Also different: {named([row['parameter'] for row in others])}." if others else ""
        return f"{arm}: {clause}.{also}"
