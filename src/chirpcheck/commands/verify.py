"""`chirpcheck verify`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from chirpcheck.commands.naming import Folder
from chirpcheck.store.database.files import run_path


def verify(
    folder: Folder,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    run: Annotated[int | None, typer.Option(min=1, metavar="N", help="Check only this run.")] = None,
) -> None:
    """Hash every artifact again, and check that the summaries follow from the posteriors."""
    from chirpcheck.store.show import print_verification
    from chirpcheck.store.verify.folder import verify_folder

    verification = verify_folder(run_path(folder, run))
    if as_json:
        print(json.dumps(asdict(verification), indent=1))
    else:
        print_verification(verification)
    raise typer.Exit(1 if verification.findings else 0)
