"""Rows for a terminal of any width."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from chirpcheck.report.words import printable

ROWS_SHOWN = 10
NARROWEST_PROSE = 40
GAP = 2


def plain(value: object, style: str = "") -> Text:
    """Users' words as text: neither markup nor terminal control codes."""
    return Text(printable(value), style=style)


@dataclass(frozen=True)
class Listing:
    """A table where one fits, and otherwise a paragraph a row, so that no name is broken and each can be copied."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]
    view: str = ""
    """The view that holds every row. With it, only the first ROWS_SHOWN are printed."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        shown = self.rows[:ROWS_SHOWN] if self.view else self.rows
        cells = [[cell if isinstance(cell, Text) else plain(cell) for cell in row] for row in shown]
        columns = zip(self.headings, *cells, strict=True)
        *names, last = (max(cell_len(str(cell)) for cell in column) for column in columns)
        fits = sum(names) + GAP * len(names) + min(last, NARROWEST_PROSE) <= options.max_width
        yield plain(self.title, "bold")
        yield from [self._table(cells)] if fits else self._paragraphs(cells)
        if len(shown) < len(self.rows):
            yield plain(f"{len(self.rows) - len(shown):,} more in the view {self.view}", "dim")
        yield ""

    def _table(self, cells: list[list[Text]]) -> Table:
        table = Table(box=None, padding=(0, GAP, 0, 0), pad_edge=False, header_style="dim")
        for heading in self.headings:
            table.add_column(heading, overflow="fold", no_wrap=heading != self.headings[-1])
        for row in cells:
            table.add_row(*row)
        return table

    def _paragraphs(self, cells: list[list[Text]]) -> Iterator[RenderableType]:
        for name, *rest in ([plain(heading, "dim") for heading in self.headings], *cells):
            yield name
            yield Padding.indent(plain(" | ").join(rest), GAP)
