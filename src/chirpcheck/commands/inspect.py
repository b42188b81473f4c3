"""`chirpcheck inspect`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Kind(StrEnum):
    INJECTIONS = "injections"
    ASD = "asd"
    PSD = "psd"
    PRIOR = "prior"
    ENVELOPE = "envelope"
    STRAIN = "strain"
    NR = "nr"


def inspect(
    kind: Annotated[Kind, typer.Argument(case_sensitive=False, help="What the file holds.")],
    file: Annotated[Path, typer.Argument(help="The file, or the name of a noise curve that bilby or LAL ships.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    detector: Annotated[str | None, typer.Option(help="The detector, where a file serves several.")] = None,
    column: Annotated[int | None, typer.Option(min=1, help="A noise curve's column, counted from 1.")] = None,
    channel: Annotated[str | None, typer.Option(help="The strain channel.")] = None,
    first: Annotated[int | None, typer.Option(min=1, max=100_000, help="Read or draw this many injections.")] = None,
    f_ref: Annotated[float | None, typer.Option(min=1, help="Where spin components hold, Hz.")] = None,
    cosmology: Annotated[str, typer.Option(help="For redshifts and source-frame masses.")] = "Planck15",
) -> None:
    """Show how a file is understood."""
    from chirpcheck.formats.text import require_file
    from chirpcheck.launch.run.science import run_module

    if kind not in (Kind.ASD, Kind.PSD):
        require_file(file)  # before a set-up that can take minutes
    request: dict[str, object] = {
        "kind": kind,
        "path": str(file),
        "as_json": as_json,
        "detector": detector and detector.upper(),
    }
    request |= {"column": column, "channel": channel, "first": first, "f_ref": f_ref, "cosmology": cosmology}
    raise typer.Exit(run_module("chirpcheck.formats.inspection", [json.dumps(request)]))
