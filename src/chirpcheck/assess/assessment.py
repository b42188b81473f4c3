"""Every table and the summary of a campaign, from its design and its arms' measurements."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from chirpcheck.artifacts.measurement import LEVELS
from chirpcheck.assess.design import Design, Ensemble
from chirpcheck.assess.diagnosis.causes import diagnosis_table
from chirpcheck.assess.frame import Frame, estimates_table, recoveries_table, residuals_table
from chirpcheck.assess.parameters import ALL
from chirpcheck.assess.statistics import descriptive as figures
from chirpcheck.assess.statistics import strata
from chirpcheck.assess.statistics.convergence import convergence_table
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.tables import SCHEMAS, conform, rows_of, write_table
from chirpcheck.assess.verdicts.decide import candidates, decide, overall, worst_first
from chirpcheck.assess.verdicts.headline import headline
from chirpcheck.campaign.arms import CONTROL
from chirpcheck.store.database.files import SUMMARY

STATUSES = ("ok", "flagged", "failed", "not_selected")
FEWEST_IN_CORNER = 10


@dataclass(frozen=True)
class Assessment:
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    def write_tables(self, root: Path) -> None:
        for name, table in self.tables.items():
            write_table(root, name, table)

    def write_summary(self, root: Path, **more: Any) -> None:
        with (root / SUMMARY).open("w", encoding="utf-8") as stream:
            json.dump(self.summary | more, stream, indent=1, ensure_ascii=False)
            stream.write("\n")


def _figures(frame: Frame, frames: Mapping[str, Frame], design: Design) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "recoveries", recoveries_table(frame)
    if not len(frame.finished):
        return
    arm, on_truth, on_data = frame.design, [strata.whole(frame), *strata.by_truth(frame)], strata.by_data(frame)
    yield "estimates", estimates_table(frame)
    yield "residuals", residuals_table(frame)
    yield "strata", strata.strata_table(frame, on_truth + on_data)
    yield "unreached", strata.unreached_table(frame, design.claim)
    yield "bias", figures.bias_table(frame, on_truth + on_data)
    yield from (("coverage", figures.coverage_table(frame, on_truth + on_data, level)) for level in LEVELS)
    if arm.ensemble.calibrated:
        yield "ranks", figures.rank_table(frame, [on_truth[0], *on_data])
        yield "pp", figures.pp_table(frame)
    if arm.name != CONTROL and CONTROL in frames:
        yield "contrasts", figures.contrast_table(Pair(frame, frames[CONTROL]), on_truth)
    if arm.closure:
        pair = Pair(frame, frames[arm.closure])
        yield "closure_contrasts", figures.contrast_table(pair, on_truth)
        if arm.ensemble == Ensemble.ZERO_NOISE:
            yield "shifts", figures.shift_table(pair)


def _arm_row(frame: Frame, verdicts: pd.DataFrame) -> dict[str, Any]:
    arm, units = frame.design, frame.units
    notes, outside = list(arm.notes), units.outside_prior.dropna()
    if len(outside):
        names = sorted({name for entry in outside for name in entry.split(", ")})
        notes.append(f"{len(outside)} of {len(units)} truths lie outside the recovery prior, in {', '.join(names)}.")
    return (
        {"arm": arm.name, "ensemble": arm.ensemble.value, "closure": arm.closure}
        | {"verdict": overall(verdicts[verdicts.arm == arm.name]), "n": len(units), "notes": " ".join(notes)}
        | {status: int((units.status == status).sum()) for status in STATUSES}
    )


def _worst_corner(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The worst stratum, or the worst whole arm where no stratum is as bad in kind."""
    # Among many strata, some handful of recoveries agree by chance and so get a tiny error.
    telling = verdicts.can_pass & ((verdicts.stratum == ALL) | ~(verdicts.clusters < FEWEST_IN_CORNER))
    usable = verdicts[verdicts.strength.notna() & (telling | (verdicts.verdict == "fail"))]
    ordered = worst_first(usable.sort_values("n", kind="stable"))  # of strata that share a worst recovery, the least
    corners = ordered[(ordered.stratum != ALL) & (ordered.failing == ordered.failing.any())]
    return (corners if len(corners) else ordered).head(1)


def judge(design: Design, frames: Mapping[str, Frame]) -> pd.DataFrame:
    rows = [part for frame in frames.values() for part in candidates(frame, frames, design.tolerance)]
    return decide(rows, design.tolerance)


def assess(design: Design, arms: Sequence[Frame]) -> Assessment:
    frames = {frame.design.name: frame for frame in arms}
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    for frame in arms:
        for name, part in _figures(frame, frames, design):
            parts[name].append(part)
    verdicts = judge(design, frames)
    parts["verdicts"] = [verdicts]
    parts["arms"] = [pd.DataFrame([_arm_row(frame, verdicts) for frame in arms])]
    parts["diagnoses"] = [diagnosis_table(frames, verdicts, design.tolerance)]
    parts["convergence"] = [convergence_table(frames, verdicts, design.tolerance.false_alarm)]
    tables = {name: conform(name, parts.pop(name, [])) for name in SCHEMAS}

    shown = verdicts[(verdicts.stratum == ALL) | (verdicts.verdict == "fail")]
    summary = {
        "format": 1,
        "name": design.name,
        "verdict": overall(verdicts),
        "tolerance": design.tolerance.model_dump(),
        "counts": {name: int(tables["arms"][name].sum()) for name in ("n", *STATUSES)},
        "arms": rows_of("arms", tables["arms"]),
        "worst_corner": next(iter(rows_of("verdicts", _worst_corner(verdicts))), None),
        "diagnoses": rows_of("diagnoses", tables["diagnoses"]),
        "verdicts": rows_of("verdicts", worst_first(shown)),
        "unreached": rows_of("unreached", tables["unreached"]),
    }
    return Assessment(summary | {"headline": headline(summary, tables, has_claim=bool(design.claim))}, tables)
