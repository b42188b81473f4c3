"""What the summaries of release 0.2.0 leave unsaid, worked out from the rest of their folder."""

from collections.abc import Iterable, Mapping
from typing import Any

from chirpcheck.assess.parameters import ALL
from chirpcheck.assess.verdicts.phrases import SIGNED_TESTS

FORMAT = 1

Row = dict[str, Any]


def _verdict(row: Row) -> Row:
    """That release marks a withheld parameter only in the reason."""
    return row | {
        "question": "fit" if row["test"] == "residual" else "parameters",
        "withheld": row["reason"].startswith("Withheld") and not row["reason"].endswith("a shift is expected."),
        "finding": row["reason"],
        "widths": row["estimate"] if row["test"] in SIGNED_TESTS else None,
        **dict.fromkeys(("physical", "cases", "too_few")),
    }


def _answer(rows: Iterable[Row]) -> str | None:
    found = {row["verdict"] for row in rows if row["verdict"] == "fail" or (row["stratum"] == ALL and row["can_pass"])}
    return next((verdict for verdict in ("fail", "inconclusive", "pass") if verdict in found), None)


def _arm(arm: Row, verdicts: list[Row]) -> Row:
    own = [row for row in verdicts if row["arm"] == arm["arm"]]
    answers = {key: _answer(row for row in own if row["question"] == key) for key in ("parameters", "fit")}
    return arm | answers | {"withheld": ", ".join(row["parameter"] for row in own if row["withheld"]) or None}


def upgraded(summary: Row) -> Row:
    """With the keys that the terminal and the figures read. Its verdicts and its own sentences stand."""
    if summary["format"] != FORMAT:
        return summary
    verdicts = [_verdict(row) for row in summary["verdicts"]]
    arms = [_arm(arm, verdicts) for arm in summary["arms"]]
    return summary | {
        "verdicts": verdicts,
        "arms": arms,
        "failures": [],
        "differences": [],
        "needed": None,
        "growth": None,
    }


def withheld_in(plan: Mapping[str, Any]) -> set[tuple[str, str]]:
    """Each arm and parameter. That release withheld nothing where no test applied, as for a real event."""
    from chirpcheck.assess.design import family

    cells, control = set(), plan["arms"][0]["analysis"]["recover"]["waveform"][0]
    for arm in plan["arms"]:
        models = (arm["inject"]["waveform"] or control, *arm["analysis"]["recover"]["waveform"])
        are_apart = len({family(model["approximant"]) for model in models}) > 1
        cells |= {(arm["name"], name) for name in (*arm["withheld"], *("phase", "geocent_time") * are_apart)}
    return cells
