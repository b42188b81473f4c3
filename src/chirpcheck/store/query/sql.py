"""Users' SQL against one results folder or several."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from chirpcheck.errors import InputError
from chirpcheck.store.database.connection import SQL, Connection, attach, blame_damage, connect, find_store
from chirpcheck.store.database.quoting import file_literal, identifier, literal

QUERIES = SQL / "queries"
# PIVOT begins by creating a temporary type. The stores themselves are attached read-only.
READING = {"SELECT", "CREATE"}


def saved_queries() -> dict[str, str]:
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted(QUERIES.glob("*.sql"))}


@contextmanager
def prepared(folders: Sequence[Path], query: str) -> Iterator[tuple[Connection, str]]:
    """A connection that can answer `query`, which is SQL or the name of a saved query, and its SQL."""
    query = saved_queries().get(query, query)
    stores = {str(folder): find_store(folder) for folder in folders}
    if len({store.resolve() for store in stores.values()}) < len(folders):
        raise InputError("The same results folder is named twice.")
    with connect() as connection:
        for index, store in enumerate(stores.values()):
            attach(connection, store, f"store{index}")
        try:
            _require_reading(connection, query)
            _join_stores(connection, list(stores))
            # Binding this view opens every posterior, which other queries should not wait for.
            if re.search(r"\bsamples\b", query, re.IGNORECASE):
                _add_samples(connection, stores)
            yield connection, query
        except duckdb.Error as error:
            for store in stores.values():
                blame_damage(store, error)
            raise InputError(f"{error}\n`SHOW TABLES` lists the views, and `DESCRIBE name` their columns.") from None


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
