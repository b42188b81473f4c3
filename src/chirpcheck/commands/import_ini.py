"""`chirpcheck import`."""

from pathlib import Path
from typing import Annotated

import typer

from chirpcheck.errors import InputError


def import_ini(
    ini: Annotated[Path, typer.Argument(metavar="INI", help="A bilby_pipe or parallel_bilby configuration.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", exists=True, file_okay=False, help="Look here for files that have moved."),
    ] = None,
) -> None:
    """Write a campaign from a bilby_pipe configuration, and list what it could not carry over."""
    from chirpcheck.formats.text import require_file
    from chirpcheck.launch.run.science import run_module

    require_file(ini)  # before a set-up that can take minutes
    if output and output.exists():
        raise InputError(f"{output} exists, and is never overwritten", "Give another name.")
    raise typer.Exit(run_module("chirpcheck.planning.imported", [str(ini), str(output or ""), *map(str, files or [])]))
