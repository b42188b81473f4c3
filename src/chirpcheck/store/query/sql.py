"""Users' SQL against one results folder or several."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from chirpcheck.errors import ChirpcheckError, InputError
from chirpcheck.store.database.connection import SQL, Connection, attach, connect, damaged, find_store, readable_by
from chirpcheck.store.database.files import named_run
from chirpcheck.store.database.quoting import file_literal, identifier, literal
from chirpcheck.store.database.seal import is_sealed

QUERIES = SQL / "queries"
# PIVOT begins by creating a temporary type. The stores themselves are attached read-only.
READING = {"SELECT", "CREATE"}
QUOTED = re.compile(r"""'((?:[^']|'')*)'|"([^"]*)\"""")


def saved_queries() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(QUERIES.glob("*.sql"))}


@contextmanager
def prepared(folders: Sequence[Path], query: str) -> Iterator[tuple[Connection, str]]:
    """A connection that can answer `query`, which is SQL or the name of a saved query, and its SQL."""
    query = saved_queries().get(query, query)
    stores = {str(folder): find_store(folder) for folder in folders}
    if len({(find_store(folder).resolve(), named_run(folder)[1]) for folder in folders}) < len(folders):
        raise InputError("The same results folder is named twice.")
    readable = [path for store in stores.values() for path in readable_by(store)]
    with connect(readable + _named_files(query)) as connection:
        try:
            for index, folder in enumerate(folders):
                attach(connection, folder, f"store{index}")
            _require_reading(connection, query)
            _join_stores(connection, list(stores))
            # Binding this view opens every posterior, which other queries should not wait for.
            if re.search(r"\bsamples\b", query, re.IGNORECASE):
                _add_samples(connection, stores)
            yield connection, query
        except duckdb.Error as error:
            raise _explained(error, list(stores.values())) from None


def _named_files(query: str) -> list[Path]:
    """The user's own files, which the query may read since it names them."""
    names = [single.replace("''", "'") or double for single, double in QUOTED.findall(query)]
    named = []
    for name in map(os.path.expanduser, names):
        # Text with no suffix, such as '**', is more likely a value than a pattern worth a walk of the disk.
        matches = glob.glob(name if Path(name).suffix else glob.escape(name), recursive=True)  # noqa: PTH207
        if files := [Path(match) for match in matches if Path(match).is_file()]:
            named += [Path(name), *files]
    return named


def _explained(error: duckdb.Error, stores: list[Path]) -> ChirpcheckError:
    if isinstance(error, duckdb.PermissionException):
        return InputError(
            "A query reads only the posteriors inside the results folder, and local files that it names itself",
            "If yours names no other file, the store has been altered: see `chirpcheck verify`.",
        )
    # DuckDB meets a damaged block only when a query reads it.
    if not isinstance(error, duckdb.ProgrammingError | duckdb.DataError):
        for store in stores:
            if not is_sealed(store):
                return damaged(store, error)
    return InputError(f"{error}\n`SHOW TABLES` lists the views, and `DESCRIBE name` their columns.")


def _require_reading(connection: Connection, query: str) -> None:
    kinds = [_kind(connection, statement) for statement in connection.extract_statements(query)]
    if not kinds:
        raise InputError("The query is empty. `chirpcheck sql DIR` lists the saved queries.")
    if kinds[-1] != "SELECT" or not set(kinds) <= READING:
        raise InputError("`chirpcheck sql` only reads", "To save a result, redirect the output of `--format csv`.")


def _kind(connection: Connection, statement: duckdb.Statement) -> str:
    """DuckDB 2 calls anything with a PIVOT in it MULTI. Such a statement only reads if it could be a subquery."""
    if statement.type.name == "MULTI":
        with suppress(duckdb.ParserException):
            connection.extract_statements(f"FROM ({statement.query.replace(';', ' ')}\n)")
            return "SELECT"
    return str(statement.type.name)


def _union(sources: dict[str, str]) -> str:
    return " UNION ALL BY NAME ".join(
        f"SELECT {literal(folder)} AS folder, * FROM {source}" for folder, source in sources.items()
    )


def _join_stores(connection: Connection, folders: list[str]) -> None:
    """With several folders, each view and table holds the rows of all, and a first column, `folder`."""
    if len(folders) == 1:
        connection.execute("USE store0")
        return
    sources: dict[str, dict[str, str]] = {}
    for index, folder in enumerate(folders):
        for schema, table in connection.execute(
            f"SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = 'store{index}'"
        ).fetchall():
            name = f"{identifier(schema)}.{identifier(table)}"
            sources.setdefault(name, {})[folder] = f"store{index}.{name}"
    connection.execute("USE memory; CREATE SCHEMA history")
    for name, parts in sources.items():
        connection.execute(f"CREATE VIEW {name} AS {_union(parts)}")


def _add_samples(connection: Connection, stores: dict[str, Path]) -> None:
    sources = {
        folder: f"store{index}.samples_in({file_literal(store.parent)}, units_view := 'store{index}.units')"
        for index, (folder, store) in enumerate(stores.items())
        if any((store.parent / "posteriors").glob("*.parquet"))
    }
    if sources:
        query = _union(sources) if len(stores) > 1 else f"FROM {next(iter(sources.values()))}"
        connection.execute(f"CREATE TEMP VIEW samples AS {query}")
