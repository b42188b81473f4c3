"""A query's result as a table, CSV or JSON."""

import csv
import json
import math
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from chirpcheck.store.database.connection import Connection

TABLE_ROWS = 200
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def print_table(connection: Connection, query: str) -> None:
    """DuckDB draws the table: it is quick, and shows control characters as text."""
    connection.sql(query).show(max_rows=TABLE_ROWS, max_width=10_000, max_col_width=10_000)


def print_csv(connection: Connection, query: str) -> None:
    names = [column[0] for column in connection.execute(query).description]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_spreadsheet_text, names))
    writer.writerows(map(_spreadsheet_text, values) for values in _values(connection))


def print_json(connection: Connection, query: str) -> None:
    names: list[str] = []
    for name, *_ in connection.execute(query).description:
        while name in names:  # an object would lose one of two equal names
            name += "_"
        names.append(name)
    separator = "\n"
    sys.stdout.write("[")
    for values in _values(connection):
        sys.stdout.write(separator + json.dumps(_plain(dict(zip(names, values, strict=True))), default=str))
        separator = ",\n"
    sys.stdout.write("\n]\n")


def _values(connection: Connection) -> Iterator[tuple[Any, ...]]:
    while batch := connection.fetchmany(10_000):
        yield from batch


def _spreadsheet_text(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula. Settings hold numbers as text, and those are safe."""
    if not (isinstance(value, str) and value.startswith(FORMULA_STARTS)):
        return value
    try:
        float(value)
    except ValueError:
        return f"'{value}"
    return value


def _plain(value: Any) -> Any:
    """JSON has no NaN, infinity or decimal."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
