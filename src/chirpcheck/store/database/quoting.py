"""Text and paths, written into SQL so that they stay text.

DuckDB's bound parameters would do, but the first one imports pandas where it is installed, which takes longer than
a whole query may.
"""

import glob
from collections.abc import Iterable
from pathlib import Path


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    """A list for `IN`, which may be empty."""
    return "(" + (", ".join(map(literal, values)) or "NULL") + ")"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """A path for `read_parquet` and its kin, which take [, * and ? for a pattern."""
    return literal(glob.escape(str(path.absolute())))


def parquet_source(path: Path) -> str:
    """A folder named like key=value would otherwise add a column."""
    return f"read_parquet({file_literal(path)}, hive_partitioning = false)"
