"""`chirpcheck diff`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from chirpcheck.commands.naming import RunOption
from chirpcheck.store.database.files import run_path

Run = Annotated[Path, typer.Argument(help="A results folder, its history/run-N, or a saved summary.json.")]


def diff(
    original: Run,
    new: Run,
    everything: Annotated[bool, typer.Option("--all", help="Cut no list short.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    original_run: RunOption = None,
    new_run: RunOption = None,
) -> None:
    """Say whether two runs are identical, consistent or different, and where and why they part."""
    from chirpcheck.store.compare.runs import compare
    from chirpcheck.store.show import print_comparison

    comparison = compare(run_path(original, original_run), run_path(new, new_run))
    if as_json:
        print(json.dumps(asdict(comparison), indent=1))
    else:
        print_comparison(comparison, everything=everything)
    raise typer.Exit(1 if comparison.outcome == "different" else 0)
