"""Panels and a legend, in a figure of an exact width.

They are placed by arithmetic, since matplotlib's layout engines draw everything twice more. Lengths are in inches.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from chirpcheck.report.choice import COLUMN, PAGE, Choice
from chirpcheck.report.figures.canvas import PaperFigure
from chirpcheck.report.figures.labels import inches, two_lines

MOST_PANELS = 12
LINE, EDGE = 0.145, 0.12
"""The height of a line of small type, and the margin that the last tick's label needs."""
HANDLE = 0.38
"""What a legend's entry needs besides its words."""

Legend = Mapping[str, Artist]
Draw = Callable[[Axes, pd.DataFrame, bool], None]
"""Fills one panel from an arm's rows. The flag says that the panel is in the first column."""


@dataclass(frozen=True)
class Layout:
    left: float
    narrowest: float
    """Of a panel. With the figure's width it decides how many stand in a row."""
    height: float | None = None
    """By default a panel is nearly square."""
    gap: float = 0.2
    below: float = 0.38
    right: float = EDGE

    def columns(self, width: float) -> int:
        return max(1, int((width - self.left - self.right + self.gap) / (self.narrowest + self.gap)))


def add_panel(figure: Figure, left: float, bottom: float, width: float, height: float, **options: Any) -> Axes:
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up), **options)


def _legend_columns(labels: Sequence[str], width: float) -> int:
    """As few rows as fit, evenly filled."""
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        if columns * (max(map(inches, labels)) + HANDLE) <= width or (
            rows == 1 and sum(inches(label) + HANDLE for label in labels) <= width
        ):
            return columns
    return 1


def with_legend(width: float, height: float, entries: Sequence[tuple[str, Artist]]) -> Figure:
    """A figure that has `height` free under its legend."""
    labels, handles = [label for label, _ in entries], [handle for _, handle in entries]
    columns = _legend_columns(labels, width)
    figure = PaperFigure((width, height + 0.06 + LINE * math.ceil(len(labels) / columns)))
    if entries:
        figure.legend(handles, labels, loc="upper center", ncols=columns)
    return figure


def grid(titles: Sequence[str], width: float | None, layout: Layout, legend: Legend) -> tuple[Figure, list[Axes], int]:
    """The figure, one panel for each title, and how many of them stand in a row."""
    width = width or (COLUMN if len(titles) <= layout.columns(COLUMN) else PAGE)
    rows = math.ceil(len(titles) / layout.columns(width))
    columns = math.ceil(len(titles) / rows)
    across = (width - layout.left - layout.right + layout.gap) / columns - layout.gap
    height, titles = layout.height or min(0.88 * across, 2.6), [two_lines(title, across) for title in titles]
    step = layout.below + height + 0.04 + LINE * max(len(title.splitlines()) for title in titles)
    figure, panels = with_legend(width, rows * step, list(legend.items())), []
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        left, bottom = layout.left + column * (across + layout.gap), (rows - 1 - row) * step + layout.below
        panels.append(add_panel(figure, left, bottom, across, height, title=title))
        panels[-1].locator_params(nbins=4)
    return figure, panels, columns


def by_arm(
    choice: Choice, arms: Mapping[str, pd.DataFrame], layout: Layout, draw: Draw, legend: Legend
) -> Iterator[Figure]:
    """One panel an arm, in as many figures as that takes."""
    names = list(arms)
    for start in range(0, len(names), MOST_PANELS):
        page = names[start : start + MOST_PANELS]
        figure, panels, columns = grid([choice.title(arm) for arm in page], choice.width, layout, legend)
        for index, (arm, panel) in enumerate(zip(page, panels, strict=True)):
            draw(panel, arms[arm], index % columns == 0)
        if len(names) > MOST_PANELS:
            figure.set_label(f"arms {start + 1} to {start + len(page)} of {len(names)}")
        yield figure


class FewTicks(MaxNLocator):
    """None at the ends of an axis, where its label would meet that of the next panel."""

    def __init__(self, most: int = 4) -> None:
        super().__init__(most, steps=[1, 2, 3, 4, 5, 10])

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((0.94 * vmin + 0.06 * vmax, 0.06 * vmin + 0.94 * vmax))
        return [tick for tick in super().tick_values(low, high) if low <= tick <= high]


def tick_inches(low: float, high: float, most: int = 4) -> float:
    """The longest label that `FewTicks` gives an axis with these limits."""
    formatter = ScalarFormatter()
    formatter.create_dummy_axis()
    formatter.axis.set_view_interval(low, high)  # type: ignore[union-attr]
    return max(map(inches, formatter.format_ticks(list(FewTicks(most).tick_values(low, high)))))
