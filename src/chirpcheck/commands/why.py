"""`chirpcheck why`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from chirpcheck.commands.naming import Folder, RunOption
from chirpcheck.store.database.files import run_path


def why(
    folder: Folder,
    thing: Annotated[
        str,
        typer.Argument(
            help="A file or its SHA-256; a recovery, ARM/INJECTION/REPEAT; a row of a table, such as "
            "bias/control/chirp_mass; or a number as it was reported."
        ),
    ],
    everything: Annotated[bool, typer.Option("--all", help="Cut no list short.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    run: RunOption = None,
) -> None:
    """Trace a file, a recovery or a reported number back to its inputs, seeds and versions."""
    from chirpcheck.store.lineage.trace import lineage
    from chirpcheck.store.show import print_tree

    tree = lineage(run_path(folder, run), thing, everything=everything)
    if as_json:
        print(json.dumps(asdict(tree), indent=1))
    else:
        print_tree(tree)
