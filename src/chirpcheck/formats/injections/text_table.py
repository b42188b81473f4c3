"""Injections in text: a header and rows, or one parameter a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from chirpcheck.errors import InputError
from chirpcheck.formats.foreign import refuse_foreign
from chirpcheck.formats.injections.columns import column, parameters_named, with_unit
from chirpcheck.formats.injections.records import Record, TableFile
from chirpcheck.formats.table import HEAD_LINES, Row, read_rows, refuse_units_in_prose, to_number
from chirpcheck.formats.text import shorten
from chirpcheck.formats.units import NO_UNIT, is_unit

ROW_LABEL = re.compile(r'"?#[\w.-]+"?[\s,;|]')
SOURCE_FRAME = re.compile(r"(?<!not )(?<!not the )(?<!not in the )source[\s_-]frame", re.IGNORECASE)
CONVENTIONS = {
    "reference_frequency": re.compile(r"(?i)\b(?:f_?ref|reference[\s_-]frequency)(?: is | of |[\s=:,;]+)(\d+\.?\d*)"),
    "cosmology": re.compile(r"\b(Planck1[358](?:_LAL)?|WMAP[13579])\b"),
}


def _numbers(row: Row) -> int:
    return sum(to_number(cell) is not None for cell in row.cells)


def _is_header(row: Row) -> bool:
    if len(row.cells) < 2 or any(to_number(cell) is not None for cell in row.cells):
        return False
    known = sum(column(cell).role != "unknown" for cell in row.cells)
    return parameters_named(row.cells) >= 2 and (not row.is_comment or 2 * known > len(row.cells))


def _units(row: Row) -> list[str] | None:
    cells = row.cells[1:] if re.fullmatch(r"units?:?", row.cells[0], re.IGNORECASE) else row.cells
    stated = [cell for cell in cells if not NO_UNIT.fullmatch(cell.strip("()[]").lower())]
    return (
        cells
        if (stated or "-" in cells) and 2 * sum(map(is_unit, stated)) >= len(stated) and not _numbers(row)
        else None
    )


def _check_prose(table: TableFile, row: Row, headings: list[str]) -> dict[str, str]:
    """Words about the physics must agree with the headings. Returns what they add to every row."""
    columns = [each for each in map(column, headings) if each.role == "parameter"]
    for standard in {each.standard_unit for each in columns}:
        factors = [each.factor or 1.0 for each in columns if each.standard_unit == standard]
        refuse_units_in_prose(table.path, row, standard, factors)
    is_about_masses = "mass" in row.text.lower() or len(row.cells) < 4
    if is_about_masses and SOURCE_FRAME.search(row.text) and not any(each.name.endswith("_source") for each in columns):
        raise InputError(
            f"{table.path}, line {row.line}: speaks of the source frame, but no mass is named so",
            "Name them mass_1_source and mass_2_source, or remove those words.",
        )
    return {name: stated[1] for name, words in CONVENTIONS.items() if (stated := words.search(row.text))}


@dataclass
class _Section:
    """A header and what stands under it. Joined files have several."""

    table: TableFile
    header: Row
    remarks: list[Row] = field(default_factory=list)
    units: Row | None = None
    headings: list[str] = field(default_factory=list)
    """With their units. They are set by the first row."""
    constants: dict[str, str] = field(default_factory=dict)

    def error(self, row: Row, reason: str, fix: str) -> InputError:
        return InputError(f"{self.table.path}, line {row.line}: {reason}", fix)

    def _with_units(self, names: list[str]) -> list[str]:
        if self.units is None:
            return names
        units = _units(self.units) or []
        if len(units) < len(names) and column(names[0]).role != "parameter" and is_unit(units[0]):
            units = ["", *units]
        if len(units) > len(names) or any(column(name).standard_unit for name in names[len(units) :]):
            if all(column(f"{name} ({unit})").factor in (1, None) for name in names for unit in units):
                return names  # they are all ours, so their places do not matter
            raise self.error(
                self.units, f"{len(units)} units for {len(names)} names", "Write - for a column with none."
            )
        return [with_unit(name, unit) for name, unit in zip(names, units + [""] * len(names), strict=False)]

    def is_labelled_row(self, row: Row) -> bool:
        """`#1 36 29`, where the first column is no parameter."""
        extra = len(row.cells) - len(self.header.cells)
        has_label = extra == 1 or (extra == 0 and column(self.header.cells[0]).role != "parameter")
        return has_label and ROW_LABEL.match(row.remark) is not None and 2 * _numbers(row) > len(row.cells) - 1

    def record(self, row: Row) -> Record:
        if not self.headings:
            is_unnamed = row.is_comment and len(row.cells) > len(self.header.cells)
            self.headings = self._with_units(
                ["", *self.header.cells] if is_unnamed else self.header.under(len(row.cells))
            )
        for remark in self.remarks + [row] * bool(row.remark and not row.is_comment):
            self.constants |= _check_prose(self.table, remark, self.headings)
        self.remarks = []
        if len(row.cells) > len(self.headings) or parameters_named(self.headings[len(row.cells) :]):
            raise self.error(
                row,
                f"{len(row.cells)} values under {len(self.headings)} names: {shorten(' '.join(row.cells))}",
                "Complete the line, or remove it. A comma between columns cannot mark decimals too.",
            )
        fields = list(zip(self.headings, row.cells, strict=False))
        while not fields[0][0] and not re.search(r"\d[.,]\d", fields[0][1]):  # row numbers, or a margin
            del fields[0]
        return Record(f"line {row.line}", [*fields, *self.constants.items()])

    def followed_by(self, header: Row) -> "_Section":
        if self.headings:
            return _Section(self.table, header, self.remarks, constants=self.constants)
        # A header that is commented out yields to one that is not.
        chosen = self.header if header.is_comment and not self.header.is_comment else header
        return _Section(self.table, chosen, self.remarks, self.units, constants=self.constants)


def _by_row(table: TableFile, section: _Section, rows: Iterator[Row]) -> Iterator[Record]:
    first_of_kind: dict[bool, Row] = {}
    had_other_units = False
    for row in rows:
        if _is_header(row):
            had_other_units |= bool(section.units) and any(column(name).factor != 1 for name in section.headings)
            section = section.followed_by(row)
        elif not section.headings and _units(row):
            section.units = row
        elif row.is_comment and not section.is_labelled_row(row):
            if _numbers(row) > 1 and len(row.cells) == len(section.header.cells):
                table.note("Rows that start with # or % are comments, and are left out.")
            section.remarks.append(row)
        elif had_other_units and not section.units:
            raise section.error(section.header, "this header has no line of units, as the first has", "Add one.")
        else:
            first_of_kind.setdefault(row.is_comment, row)
            if len(first_of_kind) > 1:
                raise section.error(
                    first_of_kind[True],
                    f"{shorten(first_of_kind[True].text, 20)} may be a row's label, or a row that is commented out",
                    "Remove the #, or put a space after it to leave the row out.",
                )
            yield section.record(row)
    for remark in section.remarks:
        _check_prose(table, remark, section.headings)


def _transposed(table: TableFile, rows: list[Row]) -> Iterator[Record]:
    """One parameter a line, one injection a column, and perhaps a column of units."""
    body = [row for row in rows if not row.is_comment]
    start = next(index for index, row in enumerate(body) if parameters_named(row.cells[:1]))
    # A misspelt first parameter must not pass for a title.
    above = [row for row in body[:start] if row.cells[0].lower() not in ("", "parameter", "name")]
    lines = [row for row in above if row.cells[1:] and to_number(row.cells[1]) is not None] + body[start:]
    values = [[cell for cell in row.cells[1:] if not is_unit(cell) and cell != "-"] for row in lines]
    width = max((i + 1 for cells in values for i, cell in enumerate(cells) if to_number(cell) is not None), default=1)
    values = [cells[:width] for cells in values]  # what follows the last numbers is remarks
    headings = [with_unit(row.cells[0], " ".join(filter(is_unit, row.cells[1:]))) for row in lines]
    for row, cells in zip(lines, values, strict=True):
        if len(cells) != len(values[0]):
            raise InputError(
                f"{table.path}, line {row.line}: {len(cells)} values, not {len(values[0])}",
                "Complete or remove the line.",
            )
    constants: dict[str, str] = {}
    of_values = {row.line for row in lines}
    for row in rows:
        if row.remark or row.line not in of_values:
            constants |= _check_prose(table, row, headings)
    for index, injection in enumerate(zip(*values, strict=True)):
        yield Record(f"column {index + 2}", [*zip(headings, injection, strict=True), *constants.items()])


def _without_margin(row: Row) -> Row:
    return replace(row, cells=row.cells[1:]) if not row.cells[0] and to_number(row.cells[1]) is None else row


def from_text(table: TableFile) -> Iterator[Record]:
    rows = read_rows(table.path, lazily=table.first is not None)
    head = list(islice(rows, HEAD_LINES))
    body = [row for row in map(_without_margin, head) if not row.is_comment]
    if sum(parameters_named(row.cells[:1]) == 1 == parameters_named(row.cells) for row in body[:50]) >= 3:
        refuse_foreign(table.path, "\n".join(row.text for row in body), "a table")
        return _transposed(table, [*map(_without_margin, chain(head, rows))])
    # A title may name parameters too, so the header is the best line above the first row.
    end = next(
        (i for i, row in enumerate(head) if not row.is_comment and _numbers(row) > len(row.cells) / 2), len(head)
    )
    named = [row for row in head[:end] if not _numbers(row)] or [row for row in head if _is_header(row)][:1]
    header = max(reversed(named), key=lambda row: (parameters_named(row.cells), not row.is_comment), default=None)
    if header is None or parameters_named(header.cells) < 2:
        refuse_foreign(table.path, "\n".join(row.text for row in body), "a table")
        raise InputError(
            f"{table.path}: no line above the rows names the columns",
            "Start the table with the parameters' names, such as: mass_1 mass_2 luminosity_distance.",
        )
    above = [row for row in head if row.line < header.line]
    is_title = [row.is_comment or len(row.cells) != len(header.cells) or _numbers(row) < 2 for row in above]
    titles = [row for row, flag in zip(above, is_title, strict=True) if flag and not _units(row)]
    rest = (row for row in chain(head, rows) if row.line > header.line or (row is not header and row not in titles))
    return _by_row(table, _Section(table, header, [row for row in titles if not _is_header(row)]), rest)
