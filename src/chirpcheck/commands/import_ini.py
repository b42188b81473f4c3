"""`chirpcheck import`."""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.report.words import printable

if TYPE_CHECKING:
    from chirpcheck.formats.bilby_pipe.campaign import Imported

Remarks = dict[str, list[str]]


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
    from chirpcheck.campaign.dump import as_yaml
    from chirpcheck.formats.bilby_pipe.campaign import import_configuration

    if output and output.exists():
        raise InputError(f"{output} exists, and is never overwritten", "Give another name.")
    imported = import_configuration(ini, files or [], lambda path: str(path.resolve()))
    problems = _problems(imported.campaign)
    fit = {} if problems or imported.missing else _fitted(imported.campaign)
    if output:
        beside = output.parent.resolve()
        imported = import_configuration(ini, files or [], lambda path: os.path.relpath(path.absolute(), beside))
    lines = _lines(_applied(fit, imported, problems))
    text = "".join(f"# {line}\n" for line in lines) + as_yaml(imported.campaign)
    if output:
        _write_new(output, text)
        lines.append(f"Wrote {output}. `chirpcheck plan` gives its cost.")
    else:
        print(text, end="")
    if output or not sys.stdout.isatty():
        print("\n".join(lines), file=sys.stderr)


def _problems(campaign: dict[str, Any]) -> list[str]:
    from pydantic import ValidationError

    from chirpcheck.campaign.model import Campaign

    try:
        Campaign.model_validate(campaign)
    except ValidationError as error:
        return [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
    return []


def _fitted(campaign: dict[str, Any]) -> dict[str, Any]:
    """`planning.imported.fitted`, in the locked environment."""
    from chirpcheck.launch.run.science import run_module

    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(campaign), encoding="utf-8")
        if run_module("chirpcheck.planning.imported", [str(exchange)]):
            raise ChirpcheckError("The imported campaign could not be checked, so nothing was written.")
        return dict(json.loads(exchange.read_bytes()))


def _applied(fit: dict[str, Any], imported: "Imported", problems: list[str]) -> Remarks:
    """Changes the campaign as `fit` says, and returns all that the user should know of it."""
    segment, injections = imported.campaign["segment"], imported.campaign.get("injections", {})
    changed, assumed = list(imported.changed), []
    if (duration := fit.get("duration", segment["duration"])) != segment["duration"]:
        changed.append(
            f"duration = {segment['duration']:g} is too short for an injection or a corner of the prior, "
            f"so it is {duration:g} s."
        )
        segment["duration"] = duration
    if reason := fit.get("not_drawn"):
        del injections["drawn_from_prior"]
        assumed.append(f"The injections are fixed truths, and make no PP test, since {reason}.")
    elif injections.get("drawn_from_prior"):
        assumed.append("The injections are draws from the prior, as in a PP test. If not, remove drawn_from_prior.")
    return {
        "To correct before it runs": [fit["problem"]] if fit.get("problem") else problems,
        "Missing files: correct the paths, or import again with --files FOLDER": imported.missing,
        "Changed": changed,
        "Assumed": assumed,
        "Not carried over": imported.dropped,
        "Not needed, since they concern jobs, plots or speed": [", ".join(imported.housekeeping)],
    }


def _lines(remarks: Remarks) -> list[str]:
    lines = []
    for heading, items in remarks.items():
        if any(items):
            lines += [f"{heading}:", *(f"  {item}" for item in items)]
    # The remarks quote the configuration, and a line break in one would end its comment.
    return list(map(printable, lines))


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot write a new file there ({error.strerror})", "Give another name.") from None
