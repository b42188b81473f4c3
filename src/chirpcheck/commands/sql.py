"""`chirpcheck sql`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chirpcheck.commands.naming import Folder, RunOption
from chirpcheck.store.database.files import run_path


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def sql(
    folder: Folder,
    query: Annotated[
        str | None, typer.Argument(help="SQL, or the name of a saved query. Leave it out to list those.")
    ] = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print.")] = Format.TABLE,
    also: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Another results folder; may be repeated. Rows gain a `folder` column."),
    ] = None,
    run: RunOption = None,
) -> None:
    """Query the store, read-only."""
    from chirpcheck.store.query.output import print_csv, print_json, print_table
    from chirpcheck.store.query.sql import prepared, saved_queries

    if query is None:
        for name, text in saved_queries().items():
            print(f"{name:<22}{text.splitlines()[0].removeprefix('-- ')}")
        return
    with prepared([run_path(folder, run), *(also or [])], query) as (connection, text):
        {Format.TABLE: print_table, Format.CSV: print_csv, Format.JSON: print_json}[output](connection, text)
