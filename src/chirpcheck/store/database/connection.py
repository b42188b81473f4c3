"""Opening a store, and bringing one of an earlier format up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.layout import PIPELINE
from chirpcheck.store.database.quoting import identifier, literal
from chirpcheck.store.database.seal import is_sealed

STORE = "provenance.duckdb"
SQL = PIPELINE / "provenance"
MIGRATIONS = sorted((SQL / "migrations").glob("*.sql"))
"""The n-th file turns format n - 1 into format n."""

Row = dict[str, Any]


class DamagedStoreError(ChirpcheckError):
    def __init__(self, store: Path, cause: Exception) -> None:
        super().__init__(
            f"{store} is damaged, or is no chirpcheck store ({first_line(cause)}). Restore it from a copy, or move it "
            "away and run the campaign again, which builds a new one from records/ and redoes no recovery."
        )


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def connect() -> Connection:
    """An empty database that needs no network and spills no files into the working directory."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    connection.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
    return connection


def rows(connection: Connection, query: str) -> list[Row]:
    names = [column[0] for column in connection.execute(query).description]
    return [dict(zip(names, values, strict=True)) for values in connection.fetchall()]


def column(connection: Connection, query: str) -> list[Any]:
    return [values[0] for values in connection.execute(query).fetchall()]


def run_script(connection: Connection, name: str, **variables: str) -> None:
    """Run a file of provenance/. Each variable is an SQL expression."""
    for variable, expression in variables.items():
        connection.execute(f"SET VARIABLE {variable} = {expression}")
    connection.execute((SQL / name).read_text(encoding="utf-8"))


def find_store(folder: Path) -> Path:
    """The store of a results folder. The store's own path is accepted too."""
    store = folder if folder.is_file() and folder.suffix == ".duckdb" else folder / STORE
    if not store.is_file():
        raise InputError(f"{folder} holds no {STORE}", "Give the --outdir of a run that has finished.")
    return store


def attach_file(connection: Connection, store: Path, name: str) -> int:
    """Attach a store as it is, read-only, and return its format."""
    try:
        connection.execute(f"ATTACH {literal(store.absolute())} AS {name} (TYPE duckdb, READ_ONLY)")
        [version] = column(connection, f"SELECT version FROM {name}.history.format")
    except (duckdb.Error, ValueError) as error:
        raise _refusal(store, error) from None
    if version > len(MIGRATIONS):
        raise InputError(
            f"{store} has format {version}, and this chirpcheck reads up to format {len(MIGRATIONS)}",
            "A newer release wrote it: upgrade chirpcheck.",
        )
    return int(version)


def _refusal(store: Path, error: Exception) -> ChirpcheckError:
    if "Conflicting lock" in str(error):
        return InputError(f"Another program has {store} open for writing", "Close it, or use `duckdb -readonly`.")
    if "Permission denied" in str(error):
        return InputError(f"You have no permission to read {store}.")
    if "newer version of DuckDB" in str(error):
        return InputError(f"A newer release wrote {store}: upgrade chirpcheck and DuckDB.")
    return DamagedStoreError(store, error)


def migrate(connection: Connection, version: int) -> None:
    """Bring the database in use from `version` to today's format."""
    for migration in MIGRATIONS[version:]:
        connection.execute(migration.read_text(encoding="utf-8"))
    connection.execute(f"DELETE FROM history.format; INSERT INTO history.format VALUES ({len(MIGRATIONS)})")


def create_views(connection: Connection) -> None:
    for table in column(
        connection,
        "SELECT table_name FROM duckdb_columns() "
        "WHERE database_name = current_database() AND schema_name = 'history' AND column_name = 'run'",
    ):
        name = identifier(table)
        connection.execute(
            f"CREATE OR REPLACE VIEW {name} AS SELECT * EXCLUDE (run) FROM history.{name} "
            "WHERE run = (SELECT max(run) FROM history.runs)"
        )
    run_script(connection, "views.sql")


def copy_into(connection: Connection, store: Path, target: str) -> None:
    """Fill the empty database `target` from a store, in today's format, and use it."""
    version = attach_file(connection, store, "original")
    try:
        connection.execute(f"USE original; COPY FROM DATABASE original TO {target}; USE {target}; DETACH original")
    except duckdb.Error as error:
        raise DamagedStoreError(store, error) from None
    migrate(connection, version)
    create_views(connection)


def attach(connection: Connection, store: Path, name: str) -> None:
    """Attach a store for reading. One of an earlier format is migrated in memory; its file never changes."""
    if attach_file(connection, store, name) < len(MIGRATIONS):
        connection.execute(f"DETACH {name}; ATTACH ':memory:' AS {name}")
        copy_into(connection, store, name)


@contextmanager
def open_store(folder: Path) -> Iterator[Connection]:
    store = find_store(folder)
    with connect() as connection:
        attach(connection, store, "store")
        connection.execute("USE store")
        try:
            yield connection
        except duckdb.Error as error:
            blame_damage(store, error)
            raise


def blame_damage(store: Path, error: duckdb.Error) -> None:
    """DuckDB meets a damaged block only when a query reads it."""
    if not isinstance(error, duckdb.ProgrammingError | duckdb.DataError) and not is_sealed(store):
        raise DamagedStoreError(store, error) from None
