"""Tables that hold numbers only: noise curves, calibration envelopes and strain."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.foreign import refuse_foreign
from chirpcheck.formats.table import Row, how_to_write, read_rows, refuse_units_in_prose, to_number
from chirpcheck.formats.text import shorten
from chirpcheck.formats.units import factor, is_unit, split_unit

FREQUENCY = re.compile(r"freq|f\b|f_?k?hz", re.IGNORECASE)


@dataclass(frozen=True)
class NumberTable:
    path: Path
    header: list[str]
    """A name for each column, with any unit, or none."""
    titles: list[Row]
    """The header's lines, and all others that hold words."""
    lines: NDArray[np.int64]
    values: NDArray[np.float64]

    @property
    def prose(self) -> str:
        return "\n".join(row.text for row in self.titles)

    def in_unit(self, column: int, standard: str) -> NDArray[np.float64]:
        heading = self.header[column] if self.header else ""
        scale = factor(split_unit(heading)[1], standard)
        if scale is None:
            raise InputError(f"{self.path}: the unit of {shorten(heading)} is not known", f"Convert it to {standard}.")
        for row in self.titles:
            refuse_units_in_prose(self.path, row, standard, [scale])
        return self.values[:, column] * scale


def _number_at(path: Path, row: Row, column: int) -> float:
    value = to_number(cell := row.cells[column])
    if value is None:
        found = f"holds {shorten(cell)}, which is not a number" if cell else "is empty"
        raise InputError(f"{path}, line {row.line}: column {column + 1} {found}", how_to_write(cell))
    return value


def _is_data(row: Row) -> bool:
    """The last cell counts too, so that a damaged first row is reported and not taken for a title."""
    first, last = next(cell for cell in row.cells if cell), row.cells[-1]
    return to_number(first) is not None or (to_number(last) is not None and not last.isdigit())


def _header(above: Sequence[Row], width: int, ignored: int) -> list[str]:
    """The last line of words that fits the columns. A line of units adds to the line of names."""
    fitting = [row.under(width)[:width] for row in above if width <= len(row.under(width)) <= width + ignored]
    fitting = [cells for cells in fitting if not all(to_number(cell) is not None for cell in cells)]
    names = next((cells for cells in reversed(fitting) if not any(map(is_unit, cells))), None)
    units = next((cells for cells in reversed(fitting) if any(map(is_unit, cells))), None)
    if units is None:
        return names or []
    return [f"{name} ({unit})" if unit else name for name, unit in zip(names or [""] * width, units, strict=True)]


def _refuse_another_header(path: Path, above: Sequence[Row], later: Sequence[Row]) -> None:
    """Joined files repeat their header. One that has other names, or another order, would mix the columns up."""
    known = {tuple(cell.lower() for cell in row.cells) for row in above}
    widths, orders = set(map(len, known)), {tuple(sorted(cells)) for cells in known}
    for row in later:
        cells = tuple(cell.lower() for cell in row.cells)
        is_header = any(FREQUENCY.match(split_unit(cell)[0]) and len(cell) < 20 for cell in cells)
        fits = (is_header and len(cells) in widths) or tuple(sorted(cells)) in orders
        if fits and cells not in known:
            raise InputError(
                f"{path}, line {row.line}: a second header, {shorten(row.text)}, differs from the first",
                "Give one table in a file.",
            )


def read_numbers(path: Path) -> NumberTable:
    """Under any titles and header."""
    rows = list(read_rows(path))
    start = next((i for i, row in enumerate(rows) if not row.is_comment and _is_data(row)), len(rows))
    if start == len(rows) or to_number(next(filter(None, rows[start].cells))) is None:
        refuse_foreign(path, "\n".join(row.text for row in rows[:1000]), "a table of numbers")
    if start == len(rows):
        raise InputError(f"{path}: no line of numbers was found", "Give columns of numbers, one row a line.")
    above, repeated = rows[:start], {tuple(row.cells) for row in rows[:start] if not _is_data(row)}
    body = [row for row in rows[start:] if not row.is_comment and tuple(row.cells) not in repeated]
    later = [row for row in rows[start:] if row.remark]
    _refuse_another_header(path, above, [row for row in later if row.is_comment])
    width = len(body[0].cells)
    has_remarks = width > 2 and all(to_number(cell) is None for row in body for cell in row.cells[width - 1 :])
    width -= has_remarks
    header = _header(above, width, has_remarks)
    # A first column with no name holds a spreadsheet's margin or pandas' row numbers.
    margin = next((i for i, cell in enumerate(header or body[0].cells) if cell), 0)
    for row in body:
        if not width <= len(row.cells) <= width + has_remarks:
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} columns, where line {body[0].line} has {width}: "
                f"{shorten(' '.join(row.cells))}",
                "Complete the line, remove it, or start it with #.",
            )
    values = np.array([[_number_at(path, row, i) for i in range(margin, width)] for row in body])
    return NumberTable(path, header[margin:], above + later, np.array([row.line for row in body]), values)


def frequency_column(table: NumberTable) -> int:
    """The first, unless the header names another."""
    named = [i for i, name in enumerate(table.header) if FREQUENCY.match(name)]
    return named[0] if len(named) == 1 else 0


def by_frequency(table: NumberTable) -> NDArray[np.float64]:
    """The rows in rising frequency, with that column first and in Hz."""
    column = frequency_column(table)
    values = np.column_stack([table.in_unit(column, "Hz"), np.delete(table.values, column, axis=1)])
    if len(values) < 2:
        raise InputError(f"{table.path}: only one row of numbers", "Give one row for each frequency.")
    with np.errstate(invalid="ignore"):
        steps = np.diff(values[:, 0]) * np.sign(values[-1, 0] - values[0, 0])
    repeated = (values[1:] == values[:-1]).all(axis=1)
    wrong = ~((steps > 0) | repeated) | ~np.isfinite(steps) | (values[1:, 0] < 0)
    if wrong.any():
        row = int(np.argmax(wrong)) + 1
        raise InputError(
            f"{table.path}, line {table.lines[row]}: frequency {values[row, 0]:g} follows {values[row - 1, 0]:g}",
            "The first column must be frequency in Hz, sorted, with each frequency once.",
        )
    return values[np.unique(values[:, 0], return_index=True)[1]]


def from_array(path: Path, values: NDArray[np.float64]) -> NumberTable:
    """An array of a binary file, which may have a row for each column."""
    if values.ndim != 2 or values.dtype.kind not in "fiu":
        raise InputError(
            f"{path}: holds an array of shape {values.shape} and type {values.dtype}",
            "Give columns of real numbers, the first of them frequency in Hz.",
        )
    values = np.asarray(values.T if values.shape[0] < values.shape[1] > 7 else values, float)
    return NumberTable(path, [], [], np.arange(1, len(values) + 1), values)


def runs_of(flags: NDArray[np.bool_]) -> list[list[int]]:
    """The first index and the stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
