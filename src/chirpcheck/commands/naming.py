"""The arguments that name a results folder and one of its runs."""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]
RunOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="An earlier run. By default the newest.")]
