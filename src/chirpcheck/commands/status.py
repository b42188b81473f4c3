"""`chirpcheck status`."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from chirpcheck.artifacts.paths import posterior_path
from chirpcheck.artifacts.summary import read_summary
from chirpcheck.errors import InputError
from chirpcheck.launch.run.claim import PIPELINE_INFO, RUN_LOCK, is_running
from chirpcheck.launch.run.display import describe, time_left
from chirpcheck.launch.run.progress import Progress, read_progress


def status(results: Annotated[Path, typer.Argument(help="A results folder.")]) -> None:
    """Say whether a campaign is running, broken off or complete, and how far it has come."""
    from chirpcheck.report.terminal.results import print_results

    console = Console(markup=False, highlight=False, emoji=False)
    running, progress = is_running(results), read_progress(results)
    has_summary = (results / "summary.json").exists()
    if progress:
        print_partial(console, results, progress, running=running)
    elif running:
        console.print("Running: planning.")
    elif has_summary:
        read_summary(results)  # another program's is refused before anything is said
        console.print("Complete.")
        print_results(results)
        return
    elif (results / RUN_LOCK).exists():
        console.print(f"Stopped before the plan was made. The logs are in {results / PIPELINE_INFO}.")
    else:
        raise InputError(f"{results} is not a results folder")
    if has_summary:
        console.print("The report, the summary and the store there are those of the last complete run.")


def print_partial(console: Console, results: Path, progress: Progress, *, running: bool) -> None:
    if running:
        left = time_left(progress, (datetime.now(UTC) - progress.planned.started).total_seconds())
        console.print(f"Running. {describe(progress)}{left and f', {left}'}.")
    else:
        console.print("Stopped before the end. Run the same command to go on.")
    if not progress.planned.plan.exists():  # the work folder is gone, or on an object store
        return
    units = [unit for unit in json.loads(progress.planned.plan.read_bytes())["units"] if unit["selected"]]
    states = Counter((unit["arm"], state(unit["posterior_key"], results, progress)) for unit in units)
    table = Table(
        "arm", "recovered", "failed", "to do", title="Partial: no verdict until the run is complete", box=None
    )
    for arm in dict.fromkeys(unit["arm"] for unit in units):
        table.add_row(arm, *(str(states[arm, name]) for name in ("done", "failed", "to do")))
    console.print(table)


def state(key: str, results: Path, progress: Progress) -> str:
    event = progress.last_events.get(key)
    if event in ("done", "failed"):
        return event
    return "done" if (results / posterior_path(key)).exists() else "to do"
