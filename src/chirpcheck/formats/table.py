"""Tables in text, as programs write them and as spreadsheets save them: from lines to cells."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from chirpcheck.errors import InputError
from chirpcheck.formats.text import read_lines, read_text, reading, shorten
from chirpcheck.formats.units import units_in

LIMIT_MB = 50
# A line that starts with a spreadsheet's error, such as #DIV/0!, is a damaged row and not a comment.
COMMENT = re.compile(r'[\s"]*(?!#N/A\b|#(DIV/0|VALUE|REF|NAME|NUM|NULL)[!?])[#%]')
SEPARATORS = (";", "\t", "|", ",", " ")
HEAD_LINES = 1000  # which show how the file is written
SAMPLED_LINES = 40
BRACKETED_UNIT = re.compile(r"\s*[(\[]([^\s]*[)\]]|[^()\[\]]*[)\]])")
GROUPED_DIGITS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
SEVERAL_MARKS = re.compile(r"[+-]?\d+([,.' ]\d+)+")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    is_comment: bool = False
    remark: str = ""
    """A comment's whole line, or what follows a # after the cells."""

    @property
    def text(self) -> str:
        return self.remark or " ".join(self.cells)

    def under(self, width: int) -> list[str]:
        """The # of `#,mass_1,mass_2` may head a column of its own."""
        has_margin = len(self.cells) < width and re.match(r'"?[#%]"? *[,;|\t]', self.remark)
        return ["", *self.cells] if has_margin else self.cells


def to_number(cell: str) -> float | None:
    """A comma that is left inside a cell is a decimal comma. `read_rows` refuses those that may not be."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def how_to_write(cell: str) -> str:
    """The fix for a cell that is not a number."""
    is_grouped = SEVERAL_MARKS.fullmatch(cell)
    return f"Write a plain, finite number there{', with no thousands separator' if is_grouped else ''}."


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        if "(" in line or "[" in line:
            line = line if line.lstrip("#% \t").startswith(("(", "[")) else BRACKETED_UNIT.sub(_joined, line)
        return [cell.strip('"') for cell in line.split()]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(separator)]


def _joined(unit: re.Match[str]) -> str:
    return "".join(unit[0].split())


def _comment_cells(line: str, separator: str) -> list[str]:
    """A header in a comment is often spaced for the eye, or has commas, whatever separates the numbers."""
    own = separator if separator in line.lstrip("#% ") or separator == " " else " "
    first, *others = [cell.rstrip(",") for cell in _split(line, own)]
    return [first.lstrip("#% "), *others] if first.strip("#% ") else others


def _separator(lines: Sequence[str]) -> str:
    """The one that leaves the most numbers and the fewest scraps."""
    written = [line for line in lines if line.strip()]
    sample = [line for line in written if not COMMENT.match(line) or re.match(r'"?#\w+\W+\d', line)][-SAMPLED_LINES:]

    def share_of_numbers(separator: str) -> float:
        rows = [[cell for cell in _split(line, separator) if cell] for line in sample]
        numbers = sum(to_number(cell) is not None for cells in rows if len(cells) > 1 for cell in cells)
        return numbers / max(1, sum(map(len, rows)))

    # A damaged number among decimal commas must not make the comma the separator.
    if sample and sum(to_number(cell) is not None for cell in sample[-1].split(";")) > 1:
        return ";"
    return max(SEPARATORS, key=lambda mark: (share_of_numbers(mark), any(mark in line for line in sample)))


class _DecimalMarks:
    """1,250 and 1.250 may each mean 1250. Only the file's other numbers can show that they do not."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.certain: set[str] = set()
        self.doubtful: dict[str, tuple[int, str]] = {}

    def learn(self, row: Row) -> None:
        for cell in () if row.is_comment else row.cells:
            mark = "," if "," in cell else "." if "." in cell else ""
            if mark and GROUPED_DIGITS.fullmatch(cell):
                self.doubtful.setdefault(mark, (row.line, cell))
            elif mark and mark not in self.certain and to_number(cell) is not None:
                self.certain.add(mark)

    def refuse_doubt(self) -> None:
        for mark, (line, cell) in self.doubtful.items():
            if (self.certain != {","}) if mark == "," else ("," in self.certain):
                raise InputError(
                    f"{self.path}, line {line}: the {'comma' if mark == ',' else 'point'} in {shorten(cell)} may mark "
                    "decimals or thousands",
                    "Write every number with a decimal point and no thousands separator.",
                )


def _cut(lines: Iterable[str], separator: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        is_comment = bool(COMMENT.match(line))
        values, _, remark = (line, "", line.strip()) if is_comment else line.partition(" #")
        cells = _comment_cells(line, separator) if is_comment else _split(values, separator)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells, is_comment, remark)


def read_rows(path: Path, *, lazily: bool = False) -> Iterator[Row]:
    """Every line that holds something. Comments are kept, since headers are often written as one.

    Read `lazily`, the size limit holds for the part that is taken.
    """
    lines = read_lines(path, LIMIT_MB) if lazily else iter(read_text(path, LIMIT_MB).splitlines())
    marks = _DecimalMarks(path)
    with reading(path, "a table"):
        head = list(islice(lines, HEAD_LINES))
        rows = _cut(chain(head, lines), _separator(head))
        while batch := list(islice(rows, HEAD_LINES)):
            for row in batch:
                marks.learn(row)
            marks.refuse_doubt()
            yield from batch


def refuse_units_in_prose(path: Path, row: Row, standard: str, factors: Collection[float]) -> None:
    """A comment that speaks of another unit than the columns have cannot be passed over, nor safely obeyed."""
    for word, value in units_in(row.text, standard).items():
        if value != 1 and value not in factors:
            raise InputError(
                f"{path}, line {row.line}: speaks of {word}, but no column's heading has that unit",
                f"Add ({word}) to the name of each column that has it, or remove the word.",
            )
