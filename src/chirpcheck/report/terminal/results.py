"""The screen that ends a run: the verdict in words, what to do next, and a few tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType
from rich.text import Text

from chirpcheck.artifacts.paths import PLAN, table_path
from chirpcheck.artifacts.summary import read_summary
from chirpcheck.assess.parameters import ALL, LIKELIHOOD
from chirpcheck.assess.verdicts.phrases import ARMS_TOLD, TESTS, shown_unit
from chirpcheck.physics.parameters import REGISTRY
from chirpcheck.report import earlier
from chirpcheck.report.advice import has_verdict, next_step, terms
from chirpcheck.report.digits import places
from chirpcheck.report.tally import NOT_ASKED, in_brief, recovered, worst_first
from chirpcheck.report.terminal.listing import ROWS_SHOWN, Listing, columns, plain
from chirpcheck.store.database.connection import connect
from chirpcheck.store.database.quoting import parquet_source

COLOURS = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", NOT_ASKED: "dim"}
FEW_RECOVERIES = 3
MOST_ARMS = 20

Summary = Mapping[str, Any]
Row = tuple[str, ...]


def _coloured(verdict: str | None) -> Text:
    return plain(verdict or NOT_ASKED, COLOURS[verdict or NOT_ASKED])


def _arms(summary: Summary) -> Listing:
    arms = summary["arms"]
    shown = arms if len(arms) <= MOST_ARMS else worst_first(summary)[:MOST_ARMS]
    rows = [(arm["arm"], recovered(arm), _coloured(arm["parameters"]), _coloured(arm["fit"])) for arm in shown]
    return Listing(
        "Arms", ("arm", "recovered", "parameters right?", "model fits?"), rows, len(arms) - len(rows), "arms"
    )


def _fails(summary: Summary) -> Iterator[Listing]:
    """Each failing parameter, by the plainest test that it fails. Each arm's worst comes before any second worst."""
    failed = [row for row in summary["verdicts"] if row["verdict"] == "fail"]
    plainest: dict[tuple[str, str], Summary] = {}
    for row in sorted(failed, key=lambda row: (row["stratum"] != ALL, [*TESTS, row["test"]].index(row["test"]))):
        plainest.setdefault((row["arm"], row["parameter"]), row)
    by_arm: dict[str, list[Summary]] = {}
    for row in sorted(plainest.values(), key=lambda row: -abs(row["widths"] or 0)):
        by_arm.setdefault(row["arm"], []).append(row)
    turns = sorted(
        ((place, arm) for arm, rows in by_arm.items() for place in range(len(rows))), key=lambda turn: turn[0]
    )
    shares = Counter(arm for _, arm in turns[:ROWS_SHOWN])
    if rows := [
        (arm, row["parameter"], TESTS.get(row["test"], row["test"]), in_brief(row, summary))
        for arm, share in shares.items()
        for row in by_arm[arm][:share]
    ]:
        yield Listing("What fails", ("arm", "parameter", "test", "size"), rows, len(plainest) - len(rows), "verdicts")


def _query(outdir: Path, table: str, select: str) -> list[tuple[Any, ...]]:
    source = parquet_source(table_path(outdir, table))
    with connect() as connection:
        return connection.execute(f"WITH {table} AS (FROM {source}) {select}").fetchall()


def _troubled(outdir: Path, total: int) -> Listing:
    select = "SELECT arm, injection, repeat, status, reason FROM recoveries WHERE status IN ('failed', 'flagged')"
    rows = _query(outdir, "recoveries", f"{select} ORDER BY status, arm, injection, repeat LIMIT {ROWS_SHOWN}")
    headings = ("arm", "injection", "repeat", "status", "reason")
    return Listing("Failed and flagged recoveries", headings, rows, total - len(rows), "recoveries")


def _estimate(summary: Summary, parameter: str, truth: float | None, median: float, lower: float, upper: float) -> Row:
    form, (scale, unit) = f"z.{places((upper - lower) / 2)}f", shown_unit(parameter, summary.get("units", {}))
    is_known = truth is not None and parameter not in (summary["arms"][0]["withheld"] or "").split(", ")
    interval = f"{lower - median:+{form}} {upper - median:+{form}}"
    return parameter, unit if scale == 1 else "s", f"{median:{form}}", interval, f"{truth:{form}}" if is_known else ""


def _estimates(outdir: Path, summary: Summary) -> Iterator[Listing]:
    """Of the first arm."""
    select = "SELECT arm, injection, repeat, parameter, truth, median, lower90, upper90 FROM estimates"
    arm, cases = summary["arms"][0]["arm"], defaultdict(list)
    for row in sorted(
        _query(outdir, "estimates", select), key=lambda row: (*row[1:3], [*REGISTRY, row[3]].index(row[3]))
    ):
        if row[0] == arm and row[3] != LIKELIHOOD:
            cases[row[1:3]].append(_estimate(summary, *row[3:]))
    for case, rows in cases.items():
        headings = ("parameter", "unit", "median", "90% interval", "truth")[: 4 + any(row[-1] for row in rows)]
        title = f"Estimates in {arm}" + ", injection {}, repeat {}".format(*case) * (len(cases) > 1)
        yield Listing(title, headings, [row[: len(headings)] for row in rows])


def _diagnoses(summary: Summary) -> Iterator[Listing]:
    """Unless the headline has said all that there is."""
    rows = [(row["arm"], row["cause"], row["outcome"] or "") for row in summary["diagnoses"]]
    is_told = len({row["arm"] for row in summary["failures"]}) <= ARMS_TOLD and summary["format"] != earlier.FORMAT
    if rows and not (is_told and all(outcome in ("", "untested") for *_, outcome in rows)):
        shown = rows[:ROWS_SHOWN]
        yield Listing("Suspected causes", ("arm", "cause", "follow-up"), shown, len(rows) - len(shown), "diagnoses")


def _tables(outdir: Path, summary: Summary) -> Iterator[Listing]:
    counts = summary["counts"]
    if has_verdict(summary):
        yield _arms(summary)
    if not has_verdict(summary) or (counts["ok"] + counts["flagged"] <= FEW_RECOVERIES and len(summary["arms"]) == 1):
        yield from _estimates(outdir, summary)
    yield from _fails(summary)
    yield from _diagnoses(summary)
    if troubled := counts["failed"] + counts["flagged"]:
        yield _troubled(outdir, troubled)


def _opening(summary: Summary) -> Iterator[RenderableType]:
    answer, *details = summary["headline"]
    yield Text.assemble(plain(summary["name"], "bold"), *((": ", _coloured(summary["verdict"])) * has_verdict(summary)))
    yield plain(answer, "bold")
    yield columns([[plain("-"), plain(sentence)] for sentence in details], [0])
    yield plain(terms(summary), "dim")
    yield ""


def print_results(outdir: Path) -> None:
    console, summary = Console(highlight=False), earlier.upgraded(read_summary(outdir))
    for part in (*_opening(summary), *_tables(outdir, summary)):
        console.print(part)
    step = next_step(summary, str(outdir), has_plan=(outdir / PLAN).exists())
    console.print(Text.assemble(("Next: ", "bold"), step.words))
    if step.command:
        console.print(plain(f"  {step.command}", "bold"), soft_wrap=True)
