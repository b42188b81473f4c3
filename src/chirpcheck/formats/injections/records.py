"""What every container of injections gives: records with the file's own names and values."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError


@dataclass(frozen=True)
class TableFile:
    path: Path
    first: int | None
    """No more rows than these are needed."""
    note: Callable[[str], None]


@dataclass(frozen=True)
class Record:
    where: str
    """Such as `line 3`."""
    fields: list[tuple[str, Any]]


def numbered(rows: Iterable[Mapping[str, Any]]) -> Iterator[Record]:
    return (Record(f"injection {index}", list(row.items())) for index, row in enumerate(rows))


def from_columns(path: Path, columns: Mapping[str, Any]) -> Iterator[Record]:
    """A value that is no list holds for every row."""
    lengths = {len(values) for values in columns.values() if isinstance(values, list)}
    if len(lengths) > 1:
        raise InputError(
            f"{path}: its columns have {min(lengths)} to {max(lengths)} values", "Give each the same number."
        )
    rows = range(max(lengths, default=1 if columns else 0))
    return numbered({name: v[row] if isinstance(v, list) else v for name, v in columns.items()} for row in rows)


def posterior_samples(path: Path) -> InputError:
    return InputError(
        f"{path}: holds posterior samples, not injections",
        "Write the samples that you want to a table, naming source-frame masses mass_1_source and mass_2_source.",
    )
