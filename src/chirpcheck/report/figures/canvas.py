"""The look of every figure: colours, and type that a journal takes as it is."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under colour blindness. Verdicts differ in shape too, and arms in dashes.
INK, GREY, BAND = "#000000", "#7b848d", "#e4e9ee"
BLUE, GREEN, RED = "#0072b2", "#00805c", "#c8430a"
ACCENTS = (BLUE, "#e69f00", "#cc79a7", "#009e73")
SMALL = 8
"""The size of ticks, titles and legends, in points."""
STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # both come with matplotlib, and the first matches Times
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,  # TrueType: journals refuse matplotlib's default, Type 3
    "ps.fonttype": 42,
    "text.usetex": False,
    "text.hinting": "no_hinting",  # or text would be wider in a PNG than in the PDF
    "font.size": 9,
    "axes.labelpad": 2.5,
    "axes.titlesize": SMALL,
    "axes.titlepad": 4,
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-7, 8),
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.25,
    "legend.borderpad": 0.1,
    "legend.borderaxespad": 0.4,
    "savefig.dpi": 300,
    "svg.hashsalt": "chirpcheck",
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{
        f"{axis}tick.major.{what}": value
        for axis in "xy"
        for what, value in (("size", 2.5), ("width", 0.6), ("pad", 2))
    },
}


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@contextmanager
def drawing() -> Iterator[None]:
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's own settings would change the files
        with _styled():
            yield


class PaperFigure(Figure):
    """Keeps its style when a user shows or saves it, since matplotlib makes ticks and embeds fonts only then."""

    def draw(self, renderer: RendererBase) -> None:
        with _styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with _styled():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        """For notebooks that have not imported pyplot."""
        self.savefig(image := io.BytesIO(), format="png", dpi=150)
        return image.getvalue()


def write_figure(figure: Figure, target: Path | IO[bytes], form: str) -> None:
    """With no date, so that equal results give equal bytes."""
    undated = {"pdf": ("CreationDate",), "svg": ("Date", "Creator", "Format", "Type")}.get(form, ())
    figure.savefig(target, format=form, metadata=dict.fromkeys(undated))
