"""The closing tables of a run."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from chirpcheck.errors import InputError

COLOURS = {"pass": "green", "fail": "bold red", "inconclusive": "yellow"}
ROWS_SHOWN = 10
FEW_RECOVERIES = 3

Rows = Sequence[Mapping[str, Any]]


def plain(value: object, style: str = "") -> Text:
    """Users' words as text: neither markup nor terminal control codes."""
    return Text("".join(letter if letter.isprintable() else " " for letter in str(value)), style=style)


def read_summary(outdir: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((outdir / "summary.json").read_bytes()))
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}. Give the folder of a finished run."
        ) from None
    except ValueError as error:
        raise InputError(f"{outdir / 'summary.json'} is damaged ({error}). Run the campaign again.") from None


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]], more: str = "") -> Table:
    """At most ROWS_SHOWN rows, where `more` says which table holds the rest."""
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, caption_justify="left")
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows[:ROWS_SHOWN] if more else rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    if more and len(rows) > ROWS_SHOWN:
        table.caption = f"{len(rows) - ROWS_SHOWN:,} more in the view {more}"
    return table


def _arms(arms: Rows, verdicts: Rows) -> Table:
    tally = Counter((row["arm"], row["verdict"]) for row in verdicts if row["stratum"] == "all" and row["can_pass"])
    fails = Counter(row["arm"] for row in verdicts if row["verdict"] == "fail")
    judged = {row["arm"] for row in verdicts if row["test"] != "closure"}
    rows = [
        (
            arm["arm"],
            arm["ensemble"],
            f"{arm['ok'] + arm['flagged']} of {arm['n'] - arm['not_selected']}",
            plain(arm["verdict"], COLOURS[arm["verdict"]]) if arm["arm"] in judged else "descriptive",
            f"{tally[arm['arm'], 'pass']} / {tally[arm['arm'], 'inconclusive']} / {fails[arm['arm']]}",
        )
        for arm in arms
    ]
    return _table("Arms", ("arm", "ensemble", "recovered", "verdict", "pass / open / fail"), rows)


def _fails(verdicts: Rows) -> Iterator[Table]:
    """One row for each failing parameter. Each arm's worst comes before any arm's second worst."""
    seen: Counter[str] = Counter()
    places, listed = [], set()
    for row in sorted(verdicts, key=lambda row: row["stratum"] != "all"):
        if row["verdict"] == "fail" and (row["arm"], row["parameter"]) not in listed:
            listed.add((row["arm"], row["parameter"]))
            seen[row["arm"]] += 1
            where = row["parameter"] + ("" if row["stratum"] == "all" else f", {row['stratum']}")
            places.append((seen[row["arm"]], (row["arm"], f"{row['test']}: {where}", row["reason"])))
    if places:
        rows = [row for _, row in sorted(places, key=lambda place: place[0])]
        yield _table("Failed tests", ("arm", "test", "reason"), rows, "verdicts")


def _query(outdir: Path, table: str, select: str) -> list[tuple[Any, ...]]:
    """By an open file, since DuckDB would take brackets or a star in the folder's name for a pattern."""
    with (outdir / "tables" / f"{table}.parquet").open("rb") as stream, duckdb.connect() as connection:
        return connection.read_parquet(f"/proc/self/fd/{stream.fileno()}").query(table, select).fetchall()


def _troubled(outdir: Path) -> Table:
    select = "SELECT arm, injection, repeat, status, reason FROM recoveries WHERE status IN ('failed', 'flagged')"
    rows = _query(outdir, "recoveries", f"{select} ORDER BY status, arm, injection, repeat")
    return _table(
        "Failed and flagged recoveries", ("arm", "injection", "repeat", "status", "reason"), rows, "recoveries"
    )


def _estimates(outdir: Path) -> Table:
    rows = []
    select = "SELECT arm, injection, parameter, truth, median, lower90, upper90 FROM estimates"
    for arm, injection, name, truth, median, lower, upper in _query(outdir, "estimates", select):
        form = ".4f" if name == "geocent_time" else ".4g"
        true = "" if truth is None else f"{truth:{form}}"
        rows.append((arm, injection, name, f"{median:{form}}", f"{lower - median:+.2g} {upper - median:+.2g}", true))
    return _table("Estimates", ("arm", "injection", "parameter", "median", "90% interval", "truth"), rows)


def _parts(outdir: Path, summary: Mapping[str, Any]) -> Iterator[RenderableType]:
    counts = summary["counts"]
    yield Text.assemble(plain(summary["name"], "bold"), ": ", (summary["verdict"], COLOURS[summary["verdict"]]))
    yield from map(plain, summary["headline"])
    yield ""
    yield _arms(summary["arms"], summary["verdicts"])
    if 0 < counts["ok"] + counts["flagged"] <= FEW_RECOVERIES and len(summary["arms"]) == 1:
        yield _estimates(outdir)
    yield from _fails(summary["verdicts"])
    if counts["failed"] or counts["flagged"]:
        yield _troubled(outdir)
    if summary["diagnoses"]:
        columns = ("arm", "symptom", "cause", "outcome")
        rows = [[row[column] for column in columns] for row in summary["diagnoses"]]
        yield _table("Diagnoses", ("arm", "symptom", "suspect", "follow-up"), rows, "diagnoses")
        if any(row["outcome"] == "untested" for row in summary["diagnoses"]):
            yield "A symptom proves no cause. `chirpcheck follow-up` writes the campaign that tests these."


def print_results(outdir: Path) -> None:
    console = Console(highlight=False)
    for part in _parts(outdir, read_summary(outdir)):
        console.print(part)
