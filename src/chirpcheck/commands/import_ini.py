"""`chirpcheck import`."""

import os
import sys
from io import StringIO
from pathlib import Path
from typing import Annotated, Any

import typer

from chirpcheck.errors import InputError


def _as_yaml(campaign: dict[str, Any]) -> str:
    from ruamel.yaml import YAML

    yaml = YAML()
    yaml.width = 4096
    yaml.representer.ignore_aliases = lambda _: True
    text = StringIO()
    yaml.dump(campaign, text)
    return text.getvalue()


def _problems(campaign: dict[str, Any]) -> list[str]:
    from pydantic import ValidationError

    from chirpcheck.campaign.model import Campaign

    try:
        Campaign.model_validate(campaign)
    except ValidationError as error:
        return [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
    return []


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
    from chirpcheck.formats.pipe_campaign import import_configuration

    def written(path: Path) -> str:
        return os.path.relpath(path.absolute(), output.parent.resolve()) if output else str(path.resolve())

    imported = import_configuration(ini, files or [], written)
    remarks = imported.remarks
    if problems := _problems(imported.campaign):
        remarks = {"To correct before it runs": problems} | remarks
    lines = [line for heading, items in remarks.items() for line in (f"{heading}:", *(f"  {i}" for i in items))]
    # The remarks quote the configuration, and a line break in one would end its comment.
    lines = ["".join(letter if letter.isprintable() else "?" for letter in line) for line in lines]
    text = "".join(f"# {line}\n" for line in lines) + _as_yaml(imported.campaign)
    if output is None:
        print(text, end="")
    else:
        try:
            with output.open("x", encoding="utf-8") as stream:
                stream.write(text)
        except OSError as error:
            raise InputError(
                f"{output}: cannot write a new file there ({error.strerror}). Give another name."
            ) from None
        lines.append(f"Wrote {output}. Check it with `chirpcheck plan`.")
    if output or not sys.stdout.isatty():
        print("\n".join(lines), file=sys.stderr)
