"""`chirpcheck clean`."""

from typing import Annotated

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from chirpcheck.commands.naming import Folder
from chirpcheck.launch.run.claim import held
from chirpcheck.store.database.connection import find_store
from chirpcheck.store.folder import clean as cleaning
from chirpcheck.store.show import printable
from chirpcheck.store.verify.folder import require_sealed


def clean(
    folder: Folder,
    remove: Annotated[bool, typer.Option("--remove", help="Delete those files. Without it nothing changes.")] = False,
    keep: Annotated[
        list[int] | None, typer.Option(metavar="RUN", help="An earlier run to keep whole; may be repeated.")
    ] = None,
) -> None:
    """Say which files only earlier runs use, and remove them if asked. The newest run always stays whole."""
    console, results = Console(markup=False, highlight=False, emoji=False, soft_wrap=True), find_store(folder).parent
    if results not in (folder, folder.parent):
        raise typer.BadParameter("give the results folder, and name the runs to keep with --keep")
    if remove:
        with held(results):
            require_sealed(results)
            found = cleaning.plan_cleaning(results, keep or ())
            cleaning.remove(found)
    else:
        found = cleaning.plan_cleaning(results, keep or ())
    for path in found.altered:
        console.print(printable(f"{path} has been altered since it was made, so it stays."))
    if not found.files:
        console.print("No file is used by earlier runs alone.")
        return
    console.print(by_run(found))
    total = f"{len(found.files):,} files, {decimal(sum(file.bytes for file in found.files))}"
    if remove:
        console.print(f"Removed {total}. `sql` and `why` still answer for those runs.")
    else:
        console.print(f"Only these runs use {total}. --remove deletes them, and --keep RUN spares a run.")


def by_run(found: cleaning.Cleaning) -> Table:
    names = {run["run"]: (str(run["run"]), run["campaign"], f"{run['started']:%Y-%m-%d %H:%M}") for run in found.runs}
    table = Table("run", "campaign", "started (UTC)", "files", "size", box=None)
    for number, cells in (names | {None: ("", "unfinished or unrecorded runs", "")}).items():
        if sizes := [file.bytes for file in found.files if file.run == number]:
            table.add_row(*map(printable, cells), f"{len(sizes):,}", decimal(sum(sizes)))
    return table
