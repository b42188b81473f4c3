"""The closing tables of a run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from chirpcheck.artifacts.paths import table_path
from chirpcheck.artifacts.summary import read_summary
from chirpcheck.report.tally import shown_verdict, tally
from chirpcheck.report.terminal.listing import Listing, plain
from chirpcheck.store.database.connection import connect
from chirpcheck.store.database.quoting import parquet_source

COLOURS = {"pass": "green", "fail": "bold red", "inconclusive": "yellow"}
FEW_RECOVERIES = 3

Rows = Sequence[Mapping[str, Any]]


def _arms(arms: Rows, verdicts: Rows) -> Listing:
    counts, rows = tally(verdicts), []
    for arm in arms:
        verdict, total = shown_verdict(arm, counts[arm["arm"]]), sum(counts[arm["arm"]].values(), Counter[str]())
        recovered = f"{arm['ok'] + arm['flagged']} of {arm['n'] - arm['not_selected']}"
        numbers = f"{total['pass']} / {total['inconclusive']} / {total['fail']}"
        rows.append((arm["arm"], recovered, plain(verdict, COLOURS.get(verdict, "")), numbers, arm["ensemble"]))
    headings = ("arm", "recovered", "verdict", "pass/open/fail", "ensemble")
    if len(ensembles := {arm["ensemble"] for arm in arms}) == 1:
        return Listing(f"Arms ({ensembles.pop()})", headings[:-1], [row[:-1] for row in rows])
    return Listing("Arms", headings, rows)


def _fails(verdicts: Rows) -> Iterator[Listing]:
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
        yield Listing("Failed tests", ("arm", "test", "reason"), rows, "verdicts")


def _query(outdir: Path, table: str, select: str) -> list[tuple[Any, ...]]:
    source = parquet_source(table_path(outdir, table))
    with connect() as connection:
        return connection.execute(f"WITH {table} AS (FROM {source}) {select}").fetchall()


def _troubled(outdir: Path) -> Listing:
    select = "SELECT arm, injection, repeat, status, reason FROM recoveries WHERE status IN ('failed', 'flagged')"
    rows = _query(outdir, "recoveries", f"{select} ORDER BY status, arm, injection, repeat")
    return Listing(
        "Failed and flagged recoveries", ("arm", "injection", "repeat", "status", "reason"), rows, "recoveries"
    )


def _estimates(outdir: Path) -> Listing:
    rows = []
    select = "SELECT arm, injection, parameter, truth, median, lower90, upper90 FROM estimates"
    for arm, injection, name, truth, median, lower, upper in _query(outdir, "estimates", select):
        form = ".4f" if name == "geocent_time" else ".4g"
        true = "" if truth is None else f"{truth:{form}}"
        rows.append((arm, injection, name, f"{median:{form}}", f"{lower - median:+.2g} {upper - median:+.2g}", true))
    return Listing("Estimates", ("arm", "injection", "parameter", "median", "90% interval", "truth"), rows)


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
        yield Listing("Diagnoses", ("arm", "symptom", "suspect", "follow-up"), rows, "diagnoses")
        if any(row["outcome"] == "untested" for row in summary["diagnoses"]):
            yield "A symptom proves no cause. `chirpcheck follow-up` writes the campaign that tests these."


def print_results(outdir: Path) -> None:
    console = Console(highlight=False)
    for part in _parts(outdir, read_summary(outdir)):
        console.print(part)
