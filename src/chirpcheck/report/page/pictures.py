"""A figure's two files: SVG inside the page, and PDF for a paper."""

import base64
import io
import re
from dataclasses import dataclass
from pathlib import Path

from matplotlib import patheffects, rc_context
from matplotlib.figure import Figure
from matplotlib.text import Text

from chirpcheck.report.figures.canvas import write_figure
from chirpcheck.report.figures.labels import has_letters

PIXELS_PER_INCH = 135


@dataclass(frozen=True)
class Picture:
    source: str
    """A data URL. As an image, an SVG can run no script."""
    width: int
    height: int
    pdf: str
    label: str


def save(figure: Figure, root: Path, name: str, *, outlines: bool) -> Picture:
    """Without `outlines`, text that our fonts cannot set is left to the browser's."""
    pdf = f"figures/{name}.pdf"
    write_figure(figure, root / pdf, "pdf")
    for text in () if outlines else figure.findobj(Text):
        if has_letters(text.get_text()):
            text.set_path_effects([patheffects.Normal()])
    with rc_context({"svg.fonttype": "path" if outlines else "none"}):
        write_figure(figure, image := io.BytesIO(), "svg")
    # A tenth of a point is finer than a screen shows, and the six digits that matplotlib writes double the page.
    svg = re.sub(rb' d="[^"]*"', lambda path: re.sub(rb"(\.\d)\d+|(?<= )\n", rb"\1", path[0]), image.getvalue())
    svg = re.sub(rb">\n +<", b"><", svg)
    width, height = (round(PIXELS_PER_INCH * inches) for inches in figure.get_size_inches())
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
    return Picture(source, width, height, pdf, str(figure.get_label()))
