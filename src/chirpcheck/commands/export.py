"""`chirpcheck export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chirpcheck.errors import InputError


class Target(StrEnum):
    BILBY = "bilby"
    RO_CRATE = "ro-crate"


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
    to: Annotated[Target, typer.Option(case_sensitive=False, help="bilby result files, or a Workflow Run RO-Crate.")],
    outdir: Annotated[
        Path | None, typer.Option(help="A new or empty folder. By default exports/run-N/ in the results folder.")
    ] = None,
    licence: Annotated[
        str, typer.Option("--license", help="The RO-Crate's licence, as an SPDX name or an address.")
    ] = "No licence is stated.",
) -> None:
    """Write the newest run for bilby and PESummary, or for an archive."""
    from chirpcheck.export.crate import write_crate
    from chirpcheck.launch.run.science import run_module
    from chirpcheck.store.compare.reruns import recorded_run
    from chirpcheck.store.database.connection import find_store
    from chirpcheck.store.verify.folder import require_intact

    folder = find_store(folder).parent
    if outdir and outdir.exists() and (not outdir.is_dir() or any(outdir.iterdir())):
        raise InputError(f"{outdir} is in use", "Give --outdir a new or empty folder.")
    require_intact(folder)
    target = outdir or folder / "exports" / f"run-{recorded_run(folder)['run']}" / to
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {target}: {error.strerror}", "Give another place with --outdir.") from None
    if to is Target.BILBY:
        raise typer.Exit(
            run_module("chirpcheck.export.bilby_results", [str(folder.absolute()), str(target.absolute())])
        )
    write_crate(folder, target, licence)
    print(f"Wrote the RO-Crate {target}")
