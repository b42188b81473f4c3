"""The one way in which a store is written: whole, on local disk, and then published."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from chirpcheck.store.database.connection import (
    STORE,
    Connection,
    Row,
    connect,
    copy_into,
    create_views,
    damaged,
    migrate,
    readable_by,
    rows,
)
from chirpcheck.store.database.publish import publish
from chirpcheck.store.database.quoting import file_literal, literal
from chirpcheck.store.database.seal import seal

# The oldest storage version, so that the DuckDB of the host, of the tasks and of the user can all read the file.
FILE_OPTIONS = "STORAGE_VERSION 'v1.0.0'"
MEMORY_LIMIT = "900MB"


class Draft:
    """A store that is being written."""

    def __init__(self, connection: Connection, scratch: Path) -> None:
        self.connection = connection
        self.scratch = scratch

    def spool(self, records: Iterable[Row]) -> str:
        """Write JSON lines, which DuckDB loads far faster than rows from Python. Returns the path as SQL."""
        path = self.scratch / "rows.ndjson"
        with path.open("w", encoding="utf-8") as stream:
            stream.writelines(json.dumps(record, default=str) + "\n" for record in records)
        return file_literal(path)

    def insert(self, table: str, records: Iterable[Row]) -> None:
        """Keys that the table lacks are left out, and columns that a record lacks are NULL."""
        columns = rows(self.connection, f"DESCRIBE history.{table}")
        types = ", ".join(f"{literal(entry['column_name'])}: {literal(entry['column_type'])}" for entry in columns)
        self.connection.execute(
            f"INSERT INTO history.{table} FROM read_ndjson({self.spool(records)}, columns = {{{types}}})"
        )


@contextmanager
def draft_store(previous: Path | None, publish_to: Path, readable: Iterable[Path] = ()) -> Iterator[Draft]:
    """A copy of `previous`, or an empty store. If the block succeeds, it replaces the store of `publish_to`."""
    with TemporaryDirectory(prefix="chirpcheck-store-") as name:
        scratch = Path(name)
        with connect([*readable, *(readable_by(previous) if previous else [])], scratch) as connection:
            connection.execute(
                f"SET memory_limit = '{MEMORY_LIMIT}'; SET threads = 1; "
                f"ATTACH {literal(scratch / STORE)} AS draft ({FILE_OPTIONS}); USE draft"
            )
            if previous:
                copy_into(connection, previous, "draft")
            else:
                migrate(connection, 0)
            try:
                yield Draft(connection, scratch)
            except (duckdb.PermissionException, duckdb.BinderException) as error:  # from macros that came with a copy
                if previous:
                    raise damaged(previous, error) from error
                raise
            create_views(connection)
            connection.execute("CHECKPOINT draft")
        seal(scratch / STORE)
        publish(scratch / STORE, publish_to)
