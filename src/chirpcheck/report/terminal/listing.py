"""Rows for a terminal of any width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, repeat

from rich.console import Console, ConsoleOptions, RenderableType
from rich.table import Table
from rich.text import Text

from chirpcheck.report.words import printable

ROWS_SHOWN = 8
NARROWEST_PROSE = 30
GAP = 2

Cells = Sequence[Sequence[Text]]


def plain(value: object, style: str = "") -> Text:
    """Users' words as text: neither markup nor terminal control codes."""
    return Text(printable(value), style=style)


def columns(rows: Cells, widths: Sequence[int]) -> RenderableType:
    """`widths` are those of all columns but the last, which takes what is left and wraps."""
    table = Table.grid()
    for width in widths:
        table.add_column(width=width + GAP, no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


@dataclass(frozen=True)
class Listing:
    """A table that breaks no name, so that each can be copied.

    A name too long for the first column stands over its rows. Where the others do not fit, each cell gets a line.
    """

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    more: int = 0
    view: str = ""
    """How many rows are left out, and the view that holds them."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        head = [plain(heading, "dim") for heading in self.headings]
        cells = [[cell if isinstance(cell, Text) else plain(cell) for cell in row] for row in self.rows]
        _, *middle, last = (max(cell.cell_len for cell in column) for column in zip(head, *cells, strict=True))
        room = options.max_width - sum(middle) - GAP * (len(middle) + 1) - min(last, NARROWEST_PROSE)
        yield plain(self.title, "bold")
        yield from _table(head, cells, middle, room) if room >= 0 else _lines(head, cells)
        if self.more:
            yield plain(f"{self.more:,} more in the report, and in the view {self.view}", "dim")
        yield ""


def _table(head: Sequence[Text], cells: Cells, middle: Sequence[int], room: int) -> Iterator[RenderableType]:
    width = max((row[0].cell_len for row in (head, *cells) if row[0].cell_len <= room), default=0)
    for name, group in groupby((head, *cells), lambda row: row[0]):
        if name.cell_len > width:
            yield name
        names = chain([name] * (name.cell_len <= width), repeat(Text()))
        yield columns([[next(names), *row[1:]] for row in group], [width, *middle])


def _lines(head: Sequence[Text], cells: Cells) -> Iterator[RenderableType]:
    for name, *rest in cells:
        yield name
        yield columns([[Text(), Text(": ").join(pair)] for pair in zip(head[1:], rest, strict=True)], [0])
