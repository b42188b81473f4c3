"""A campaign's outcome in a few plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.parameters import ALL

LISTED = 5


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more


def _verdict(summary: Mapping[str, Any]) -> str:
    if failing := [arm["arm"] for arm in summary["arms"] if arm["verdict"] == "fail"]:
        rate = summary["tolerance"]["false_alarm"]
        return f"The analysis fails in {_listed(failing)}, at a false-alarm rate of {100 * rate:g}% for the campaign."
    if summary["verdict"] == "pass":
        return "Every figure that was judged lies inside its tolerance, and no test fails."
    if not summary["counts"]["ok"] + summary["counts"]["flagged"]:
        return "No recovery gave a posterior, so nothing can be judged."
    deciding = [row for row in summary["verdicts"] if row["can_pass"] and row["tolerance"] is not None]
    if not deciding:
        return "No test fails, but this design allows no pass: its figures are descriptive."
    passed = sum(row["verdict"] == "pass" for row in deciding)
    needed = sorted(row["needed"] for row in deciding if row["needed"])
    settle = f" About {needed[len(needed) // 2]:,} injections would settle half of the rest." if needed else ""
    return f"No test fails, and {passed} of {len(deciding)} figures are shown to lie inside their tolerance.{settle}"


def _recoveries(counts: Mapping[str, int]) -> str:
    finished = counts["ok"] + counts["flagged"]
    others = [
        f"{counts[name]:,} {name.replace('_', ' ')}" for name in ("failed", "flagged", "not_selected") if counts[name]
    ]
    return (
        f"{finished:,} of {finished + counts['failed']:,} recoveries finished{''.join(f'; {part}' for part in others)}."
    )


def _corner(row: Mapping[str, Any], strata: pd.DataFrame) -> str:
    place = row["arm"] if row["stratum"] == ALL else f"{row['arm']}, {row['stratum']}"
    descriptions = strata.description[(strata.arm == row["arm"]) & (strata.stratum == row["stratum"])].dropna()
    place += "".join(f" ({text})" for text in descriptions if text not in row["reason"])
    though = "" if row["verdict"] == "fail" else ", though it does not fail"
    return f"Worst corner{though}: {row['parameter']} in {place}. {row['reason']}"


def _convergence(table: pd.DataFrame) -> Iterator[str]:
    for axis, what in (("injections", "the number of injections grows"), ("sampler", "the sampler's settings change")):
        rows = table[table.axis == axis]
        if unsteady := list(dict.fromkeys(rows.arm[~rows.stable.astype(bool)])):
            yield f"Not converged: figures move as {what}, in {_listed(unsteady)}."
        elif len(rows):
            yield f"Figures hold within their Monte Carlo error as {what}."
        elif axis == "sampler":
            yield "Convergence of the sampler is untested: no two arms differ in its settings alone."


def _gaps(summary: Mapping[str, Any], unreached: pd.DataFrame, has_claim: bool) -> Iterator[str]:
    """Fixed truths leave most of a prior untested by design, so that is news only where a range was claimed."""
    drawn = [arm["arm"] for arm in summary["arms"] if has_claim or Ensemble(arm["ensemble"]).calibrated]
    if names := list(dict.fromkeys(unreached.parameter[unreached.arm.isin(drawn)])):
        whose = "claimed" if has_claim else "prior's"
        yield f"The injections leave part of the {whose} range untested in {_listed(names)}."


def headline(summary: Mapping[str, Any], tables: Mapping[str, pd.DataFrame], *, has_claim: bool) -> list[str]:
    if all(arm["ensemble"] == Ensemble.EVENT for arm in summary["arms"]) and summary["verdict"] != "fail":
        return [
            "A real event has no truth, so it gets estimates and no verdict on bias.",
            _recoveries(summary["counts"]),
        ]
    sentences = [_verdict(summary), _recoveries(summary["counts"])]
    if summary["worst_corner"]:
        sentences.append(_corner(summary["worst_corner"], tables["strata"]))
    sentences += _gaps(summary, tables["unreached"], has_claim)
    return sentences + list(_convergence(tables["convergence"]) if len(tables["estimates"]) else [])
