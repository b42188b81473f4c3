"""The options that `run`, `rerun` and `setup` share."""

from pathlib import Path
from typing import Annotated

import typer

from chirpcheck.launch.install.installation import Engine

Outdir = Annotated[Path, typer.Option(help="The results folder.")]
EngineOption = Annotated[
    Engine | None,
    typer.Option(help="What tasks run in: the image as a folder (the default), as one SIF file, or no container."),
]
WorkOption = Annotated[
    Path | None, typer.Option(help="Where tasks work. By default in the results folder, until the run is complete.")
]
NextflowOption = Annotated[
    Path | None,
    typer.Option(help="A Nextflow to use in place of the pinned one.", exists=True, dir_okay=False, resolve_path=True),
]
NextflowArguments = Annotated[
    list[str] | None, typer.Argument(metavar="[-- NEXTFLOW ARGUMENTS]", help="Such as: -- -profile slurm")
]
