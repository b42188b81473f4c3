"""Figures made of one panel an arm, and their two files: SVG for the page and PDF for a paper.

Panels are placed by arithmetic, since matplotlib's layout engines draw everything twice more.
"""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chirpcheck.report.words import printable

# Okabe and Ito's colours, which stay apart under colour blindness. Verdicts differ in shape too.
INK, GREY, BAND = "#1f2933", "#8a939c", "#e4e9ee"
BLUE, GREEN, RED = "#0072b2", "#00805c", "#c8430a"
ACCENTS = (BLUE, "#e69f00", "#cc79a7", "#009e73")
COLUMNS, ROWS = 3, 4
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.2,
    "legend.labelspacing": 0.2,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name stays one
    "svg.fonttype": "none",
    "svg.hashsalt": "chirpcheck",
}


@dataclass(frozen=True)
class Picture:
    source: str
    """A data URL. As an image, an SVG can run no script."""
    width: int
    height: int
    pdf: str
    label: str


@dataclass(frozen=True)
class Layout:
    """In inches."""

    width: float
    height: float
    left: float
    gap: float = 0.3
    columns: int = COLUMNS
    rows: int = ROWS
    below: float = 0.5
    above: float = 0.45


@contextmanager
def drawing() -> Iterator[None]:
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()  # a user's own settings would change the files
        mpl.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def grid(count: int, layout: Layout) -> tuple[Figure, list[Axes]]:
    columns = min(count, layout.columns)
    step_x, step_y = layout.width + layout.gap, layout.above + layout.height + layout.below
    width, height = layout.left + columns * step_x, math.ceil(count / columns) * step_y
    figure = Figure((width, height))
    places = [divmod(index, columns) for index in range(count)]
    corners = [(layout.left + column * step_x, height - (row + 1) * step_y + layout.below) for row, column in places]
    size = (layout.width / width, layout.height / height)
    return figure, [figure.add_axes((x / width, y / height, *size)) for x, y in corners]


def one_line(name: str, letters: int) -> str:
    """A long name loses its middle, since arms tend to differ at their ends."""
    half = letters // 2
    return printable(name if len(name) <= letters else f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}")


def title(name: str, inches: float) -> str:
    """Two lines at most."""
    letters = int(inches * 12)
    name = one_line(name, 2 * letters)
    if len(name) <= letters:
        return name
    breaks = [mark.end() for mark in re.finditer("[+= ]", name) if len(name) - letters <= mark.end() <= letters]
    cut = max(breaks, default=letters)
    return f"{name[:cut]}\n{name[cut:]}"


def save(figure: Figure, root: Path, name: str, label: str) -> Picture:
    pdf = f"figures/{name}.pdf"
    figure.savefig(root / pdf, metadata={"CreationDate": None})
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # A tenth of a point is finer than a screen shows, and the six digits that matplotlib writes double the page.
    svg = re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d)\d+|(?<= )\n", r"\1", path[0]), text.getvalue())
    width, height = (round(100 * inches) for inches in figure.get_size_inches())
    return Picture(f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}", width, height, pdf, label)


Draw = Callable[[Axes, pd.DataFrame, bool], None]
"""Fills one panel from an arm's rows. The flag says that the panel is in the first column."""


def panels(root: Path, name: str, arms: Mapping[str, pd.DataFrame], layout: Layout, draw: Draw) -> list[Picture]:
    names, size, pictures = list(arms), layout.columns * layout.rows, []
    for start in range(0, len(names), size):
        page = names[start : start + size]
        figure, axes = grid(len(page), layout)
        for index, (arm, panel) in enumerate(zip(page, axes, strict=True)):
            panel.set_title(title(arm, layout.width), fontweight="bold")
            panel.locator_params(nbins=4)
            draw(panel, arms[arm], index % layout.columns == 0)
        file = name if start == 0 else f"{name}-{start // size + 1}"
        pictures.append(save(figure, root, file, f"Arms {start + 1} to {start + len(page)} of {len(names)}"))
    return pictures
