"""Opening a store, and bringing one of an earlier format up to date.

A store's views and macros are SQL that its last writer chose, so every connection can read only the files named for it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.layout import PIPELINE
from chirpcheck.store.database.files import STORE as STORE
from chirpcheck.store.database.files import is_inside, named_run
from chirpcheck.store.database.quoting import file_literal, identifier, literal

SQL = PIPELINE / "provenance"
MIGRATIONS = sorted((SQL / "migrations").glob("*.sql"))
"""The n-th file turns format n - 1 into format n."""

Row = dict[str, Any]


class DamagedStoreError(ChirpcheckError):
    pass


def damaged(store: Path, cause: Exception) -> DamagedStoreError:
    first_line = str(cause).partition("\n")[0]
    reason = f"is damaged, or is no chirpcheck store ({first_line})"
    if isinstance(cause, duckdb.PermissionException):
        reason = "has been altered to read a file other than its posteriors, which is not allowed"
    return DamagedStoreError(
        f"{store} {reason}",
        "Restore it from a copy, or move it away and run the campaign again, which builds a new one from records/ "
        "and redoes no recovery.",
    )


def connect(readable: Iterable[Path] | None = None, scratch: Path | None = None) -> Connection:
    """An empty database that needs no network and spills only to `scratch`. With `readable` it opens nothing else."""
    spill = str(scratch / "spill") if scratch else ""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill})
    connection.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
    if readable is not None:
        paths = [path.absolute() for path in [*readable, *([scratch] if scratch else [])]]
        # DuckDB checks both a pattern and the files that it fits.
        folders = ", ".join(f"{literal(path)}, {file_literal(path)}" for path in paths if path.is_dir())
        files = ", ".join(f"{literal(path)}, {file_literal(path)}" for path in paths if not path.is_dir())
        connection.execute(
            f"SET allowed_directories = [{folders}]; SET allowed_paths = [{files}]; SET enable_external_access = false"
        )
    return connection


def readable_by(store: Path) -> list[Path]:
    """The store, the logs that DuckDB looks for beside it, and the posteriors."""
    logs = [store.with_name(f"{store.name}.wal{ending}") for ending in ("", ".checkpoint", ".recovery")]
    return [store, *(path for path in (*logs, store.with_name("posteriors")) if is_inside(path, store.parent))]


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
    """The store of a results folder, or of one of its runs. The store's own path is accepted too."""
    store = folder if folder.is_file() and folder.suffix == ".duckdb" else named_run(folder)[0] / STORE
    if not store.is_file():
        raise InputError(f"{folder} holds no {STORE}", "Give the --outdir of a run that has finished.")
    return store


def attach_file(connection: Connection, store: Path, name: str) -> int:
    """Attach a store as it is, read-only, and return its format."""
    try:
        connection.execute(f"ATTACH {literal(store.absolute())} AS {name} (TYPE duckdb, READ_ONLY)")
        [version] = map(int, column(connection, f"SELECT version::UINTEGER FROM {name}.history.format"))
    except (duckdb.Error, ValueError, TypeError) as error:
        raise _refusal(store, error) from None
    if version > len(MIGRATIONS):
        raise InputError(
            f"{store} has format {version}, and this chirpcheck reads up to format {len(MIGRATIONS)}",
            "A newer release wrote it: upgrade chirpcheck.",
        )
    return version


def _refusal(store: Path, error: Exception) -> ChirpcheckError:
    if "Conflicting lock" in str(error):
        return InputError(f"Another program has {store} open for writing", "Close it, or use `duckdb -readonly`.")
    if "Permission denied" in str(error):
        return InputError(f"You have no permission to read {store}.")
    if "newer version of DuckDB" in str(error):
        return InputError(f"A newer release wrote {store}: upgrade chirpcheck and DuckDB.")
    return damaged(store, error)


def migrate(connection: Connection, version: int) -> None:
    """Bring the database in use from `version` to today's format."""
    for migration in MIGRATIONS[version:]:
        connection.execute(migration.read_text(encoding="utf-8"))
    connection.execute(f"DELETE FROM history.format; INSERT INTO history.format VALUES ({len(MIGRATIONS)})")


def tables_by_run(connection: Connection, database: str) -> dict[str, bool]:
    """Each table of `history`, as SQL, and whether it has a `run` column."""
    found = connection.execute(
        "SELECT table_name, bool_or(column_name = 'run') FROM duckdb_columns() "
        f"WHERE database_name = {literal(database)} AND schema_name = 'history' GROUP BY ALL ORDER BY ALL"
    )
    return {identifier(table): by_run for table, by_run in found.fetchall()}


def create_views(connection: Connection) -> None:
    [database] = column(connection, "SELECT current_database()")
    for name, by_run in tables_by_run(connection, database).items():
        if by_run:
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
        migrate(connection, version)
        create_views(connection)
    except duckdb.Error as error:
        raise damaged(store, error) from None


def run_numbers(store: Path, asked: int | None = None) -> list[int]:
    """In order. They must include `asked`."""
    with connect(readable_by(store)) as connection:
        attach_file(connection, store, "store")
        try:
            numbers = column(connection, "SELECT run::INTEGER FROM store.history.runs WHERE run NOTNULL ORDER BY 1")
        except duckdb.Error as error:
            raise damaged(store, error) from None
    if not numbers:
        raise damaged(store, ValueError("it holds no run"))
    if asked is not None and asked not in numbers:
        raise InputError(f"{store.parent} has no run {asked}", f"Its runs are {', '.join(map(str, numbers))}.")
    return numbers


def attach(connection: Connection, folder: Path, name: str) -> None:
    """Attach a store for reading, as it stood after the run that `folder` names. Its file never changes."""
    store, (_, run) = find_store(folder), named_run(folder)
    is_earlier = run is not None and run != run_numbers(store, run)[-1]
    whole = f"{name}_whole" if is_earlier else name
    if attach_file(connection, store, whole) < len(MIGRATIONS):
        connection.execute(f"DETACH {whole}; ATTACH ':memory:' AS {whole}")
        copy_into(connection, store, whole)
    if is_earlier:
        connection.execute(f"ATTACH ':memory:' AS {name}; USE {name}; CREATE SCHEMA history")
        for table, by_run in tables_by_run(connection, whole).items():
            until = f"WHERE run <= {run}" if by_run else ""
            connection.execute(f"CREATE VIEW history.{table} AS FROM {whole}.history.{table} {until}")
        create_views(connection)


@contextmanager
def open_store(folder: Path) -> Iterator[Connection]:
    """The views show the run that `folder` names."""
    store = find_store(folder)
    with connect(readable_by(store)) as connection:
        try:
            attach(connection, folder, "store")
            connection.execute("USE store")
            yield connection
        except duckdb.Error as error:  # DuckDB meets a damaged block or an altered view only when a query reads it
            raise damaged(store, error) from error
