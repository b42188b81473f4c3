"""`chirpcheck plot`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from chirpcheck.errors import InputError

FIGURES = (
    *("corner", "violins", "sky", "pp", "pp_difference", "bias", "closure_contrasts", "contrasts", "divergences"),
    *("shifts", "coverage", "strata", "residual_power", "residual_snr", "convergence", "sampler"),
)
TABLES = ("arms", "estimates", "bias", "closure_contrasts", "contrasts", "divergences", "coverage")
IMAGES = (".pdf", ".eps", ".svg", ".png")


def plot(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    figure: Annotated[str | None, typer.Argument(help=f"One of {', '.join(FIGURES)}. By default corner.")] = None,
    table: Annotated[str | None, typer.Option(help=f"A LaTeX table instead: {', '.join(TABLES)}.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help=f"Ends in {', '.join(IMAGES)} or .tex. By default NAME.pdf.")
    ] = None,
    width: Annotated[str, typer.Option(help="column (3.375 inches), page (7), or inches.")] = "column",
    arm: Annotated[list[str] | None, typer.Option(help="Show this arm; may be repeated.")] = None,
    label: Annotated[list[str] | None, typer.Option(help="What to call each --arm, in the same order.")] = None,
    parameter: Annotated[list[str] | None, typer.Option(help="Show this parameter; may be repeated.")] = None,
    injection: Annotated[int | None, typer.Option(min=0, help="For posteriors. By default the worst.")] = None,
    repeat: Annotated[int | None, typer.Option(min=0, help="For posteriors: the noise draw.")] = None,
) -> None:
    """Draw one figure at a journal's width, or write one LaTeX table."""
    from chirpcheck.artifacts.summary import read_summary
    from chirpcheck.launch.run.science import run_module
    from chirpcheck.spelling import suggestion

    if figure and table:
        raise InputError("Name a figure or a table, not both.")
    name, kind, known = (table, "table", TABLES) if table else (figure or FIGURES[0], "figure", FIGURES)
    if name not in known:
        advice = (
            f"Give --table {name}." if name in TABLES else suggestion(name, known, f"Choose from: {', '.join(known)}.")
        )
        raise InputError(f"There is no {kind} {name}", advice)
    if label and len(label) != len(arm or ()):
        raise InputError("Give one --label for each --arm.")
    read_summary(folder)  # before a set-up that can take minutes
    target = _target(folder, output, name, (".tex",) if table else IMAGES)
    request = {
        "folder": str(folder),
        "name": name,
        "output": str(target),
        "width": width,
        "parameters": parameter or [],
    }
    arms = dict(zip(arm or [], label or arm or [], strict=True))
    chosen = {"arms": arms, "injection": injection, "repeat": repeat}
    raise typer.Exit(run_module("chirpcheck.report.plot", [json.dumps(request | chosen)]))


def _target(folder: Path, output: Path | None, name: str, suffixes: tuple[str, ...]) -> Path:
    """Only a file that the user names is replaced, and never one of the run's own."""
    target = output or Path(name + suffixes[0])
    if target.suffix.lower() not in suffixes:
        raise InputError(f"{target} must end in {' or '.join(suffixes)}.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}", "Make it first.")
    if target.resolve().parent in (folder.resolve() / "figures", folder.resolve() / "tables"):
        raise InputError(f"{target.resolve().parent} holds the run's own files", "Give another place with --output.")
    if not output and target.exists():
        raise InputError(f"{target} exists", f"To replace it, give --output {target}.")
    return target
