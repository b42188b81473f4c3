"""`chirpcheck verify`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Hash every artifact again, and check that the summaries follow from the posteriors."""
    from chirpcheck.store.show import print_verification
    from chirpcheck.store.verify.folder import verify_folder

    verification = verify_folder(folder)
    if as_json:
        print(json.dumps(asdict(verification), indent=1))
    else:
        print_verification(verification)
    raise typer.Exit(1 if verification.findings else 0)
