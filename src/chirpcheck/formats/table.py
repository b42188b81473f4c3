"""Tables in text, as programs write them and as spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.text import read_text, reading, shorten

LIMIT_MB = 50
# A line that starts with a spreadsheet's error, such as #DIV/0!, is a damaged row and not a comment.
COMMENT = re.compile(r'[\s"]*(?!#N/A\b|#[A-Z]+(/0)?[!?])[#%]')
FREQUENCY = re.compile(r"freq|f\b|f_?hz", re.IGNORECASE)
SEPARATORS = (";", "\t", "|", ",", " ")
SAMPLED_LINES = 40
BRACKETED_UNIT = re.compile(r"\s*[(\[]([^\s]*[)\]]|[^()\[\]]*[)\]])")
GROUPED_DIGITS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
DECIMAL_POINT = re.compile(r"[+-]?\d*\.\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    is_comment: bool = False


def to_number(cell: str) -> float | None:
    """A comma that is left inside a cell is a decimal comma. `read_rows` refuses those that may not be."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in BRACKETED_UNIT.sub(lambda unit: "".join(unit[0].split()), line).split()]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(separator)]


def _comment_cells(line: str, separator: str) -> list[str]:
    """A header in a comment is often spaced for the eye, whatever separates the numbers."""
    first, *others = _split(line, separator if separator in line else " ")
    return [first.lstrip("#% "), *others] if first.strip("#% ") else others


def _separator(lines: Sequence[str]) -> str:
    """The one that leaves the most numbers and the fewest scraps."""
    sample = [line for line in lines if line.strip() and not COMMENT.match(line)][-SAMPLED_LINES:]

    def share_of_numbers(separator: str) -> float:
        rows = [[cell for cell in _split(line, separator) if cell] for line in sample]
        numbers = sum(to_number(cell) is not None for cells in rows if len(cells) > 1 for cell in cells)
        return numbers / max(1, sum(map(len, rows)))

    return max(SEPARATORS, key=lambda mark: (share_of_numbers(mark), any(mark in line for line in sample)))


def _refuse_doubtful_commas(path: Path, rows: Sequence[Row]) -> None:
    """1,234 is a decimal only where another number of the file shows that its commas are decimal commas."""
    cells = [(row.line, cell) for row in rows if not row.is_comment for cell in row.cells]
    commas = [(line, cell) for line, cell in cells if "," in cell and to_number(cell) is not None]
    doubtful = [(line, cell) for line, cell in commas if GROUPED_DIGITS.fullmatch(cell)]
    if doubtful and (len(doubtful) == len(commas) or any(DECIMAL_POINT.fullmatch(cell) for _, cell in cells)):
        line, cell = doubtful[0]
        raise InputError(
            f"{path}, line {line}: the comma in {shorten(cell)} may mark decimals or thousands",
            "Write numbers with a decimal point and no thousands separator.",
        )


def read_rows(path: Path) -> list[Row]:
    """Every line that holds something, cut into cells. Comments are kept, since headers are often written as one."""
    lines = read_text(path, LIMIT_MB).splitlines()
    rows = []
    with reading(path, "a table"):
        separator = _separator(lines)
        for number, line in enumerate(lines, 1):
            is_comment = bool(COMMENT.match(line))
            cells = _comment_cells(line, separator) if is_comment else _split(line.partition(" #")[0], separator)
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(number, cells, is_comment))
    if separator != "," or any('"' in line for line in lines):
        _refuse_doubtful_commas(path, rows)
    return rows


def number_at(path: Path, line: int, cell: str, column: str) -> float:
    value = to_number(cell)
    if value is None:
        found = f"holds {shorten(cell)}, which is not a number" if cell else "is empty"
        raise InputError(f"{path}, line {line}: {column} {found}", "Write a plain number there, or remove the line.")
    return value


@dataclass(frozen=True)
class NumberTable:
    header: list[str]
    """A name for each column, or none."""
    line_above: list[str]
    lines: NDArray[np.int64]
    values: NDArray[np.float64]


def read_numbers(path: Path) -> NumberTable:
    """A table of numbers only, under any titles and header."""
    rows = read_rows(path)
    starts = (i for i, row in enumerate(rows) if not row.is_comment and _is_data(row))
    start = next(starts, None)
    if start is None:
        raise InputError(f"{path}: no line of numbers was found", "Give columns of numbers, one row a line.")
    above = [row.cells for row in rows[:start]]
    body = [row for row in rows[start:] if not row.is_comment and row.cells not in above]
    width = len(body[0].cells)
    if width > 2 and all(to_number(cell) is None for row in body for cell in row.cells[width - 1 :]):
        width -= 1  # a last column of remarks
        above, body = [cells[:width] for cells in above], [Row(row.line, row.cells[:width]) for row in body]
    header = next((cells for cells in reversed(above) if len(cells) == width), [])
    # Columns with no name hold a spreadsheet's margin or pandas' row numbers.
    margin = next(i for i, cell in enumerate(header or body[0].cells) if cell)
    for row in body:
        if len(row.cells) != width:
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} columns, where line {body[0].line} has {width}: "
                f"{shorten(' '.join(row.cells))}",
                "Complete the line, remove it, or start it with #.",
            )
    values = [
        [number_at(path, row.line, row.cells[i], f"column {i + 1}") for i in range(margin, width)] for row in body
    ]
    return NumberTable(
        header[margin:], above[-1] if above else [], np.array([row.line for row in body]), np.array(values)
    )


def _is_data(row: Row) -> bool:
    """The last cell counts too, so that a damaged first row is reported and not taken for a title."""
    first, last = next(cell for cell in row.cells if cell), row.cells[-1]
    return to_number(first) is not None or (to_number(last) is not None and not last.isdigit())


def by_frequency(path: Path, table: NumberTable) -> NDArray[np.float64]:
    """The rows in rising frequency, with that column first: it is the first unless the header names another."""
    named = [i for i, name in enumerate(table.header) if FREQUENCY.match(name)]
    column = named[0] if len(named) == 1 else 0
    if table.header and re.search("[km]hz", table.header[column], re.IGNORECASE):
        raise InputError(f"{path}: the frequencies are given as {shorten(table.header[column])}", "Convert them to Hz.")
    values = table.values[:, [column, *(i for i in range(table.values.shape[1]) if i != column)]]
    if len(values) < 2:
        raise InputError(f"{path}: only one row of numbers", "Give one row for each frequency.")
    steps = np.diff(values[:, 0]) * np.sign(values[-1, 0] - values[0, 0])
    repeated = (values[1:] == values[:-1]).all(axis=1)
    wrong = ~((steps > 0) | repeated) | ~np.isfinite(steps) | (values[1:, 0] < 0)
    if wrong.any():
        row = int(np.argmax(wrong)) + 1
        raise InputError(
            f"{path}, line {table.lines[row]}: frequency {values[row, 0]:g} follows {values[row - 1, 0]:g}",
            "The first column must be frequency in Hz, sorted, with each frequency once.",
        )
    return values[np.unique(values[:, 0], return_index=True)[1]]


def runs_of(flags: NDArray[np.bool_]) -> list[list[int]]:
    """The first index and the stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def require_band(path: Path, known: NDArray[np.float64], low: float, high: float) -> None:
    """A file covers a band up to the end of its last bin: releases often stop one bin short of Nyquist."""
    if low < known[0] * (1 - 1e-6) or high > known[-1] + min(known[-1] - known[-2], 0.01 * known[-1]) * 1.05:
        raise InputError(
            f"{path}: covers {known[0]:g} to {known[-1]:g} Hz, but the band is {low:g} to {high:g} Hz",
            "Bring segment.f_low and segment.f_high inside that range, or give a file that covers the band.",
        )
