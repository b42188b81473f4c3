"""The part of `chirpcheck plot` that needs the science libraries."""

import json
import sys
from pathlib import Path
from typing import Any

from chirpcheck.errors import reported
from chirpcheck.report.choice import Choice
from chirpcheck.report.content import Content
from chirpcheck.report.words import printable


def plot(folder: str, name: str, output: str, **chosen: Any) -> None:
    choice, path = Choice.of(Content.read(Path(folder)), **chosen), Path(output)
    if path.suffix.lower() == ".tex":
        from chirpcheck.report.latex.tables import one_table

        path.write_text(one_table(name, choice), encoding="utf-8")
        print(f"Wrote {path}")
        return
    from chirpcheck.report.figures.canvas import drawing, write_figure
    from chirpcheck.report.figures.kinds import one_figure

    figure = one_figure(name, choice)
    with drawing():
        write_figure(figure, path, path.suffix[1:].lower())
    shows = f": {printable(figure.get_label())}" if figure.get_label() else ""
    width, height = figure.get_size_inches()
    print(f"Wrote {path}, {width:.4g} by {height:.3g} inches{shows}")


if __name__ == "__main__":
    with reported():
        plot(**json.loads(sys.argv[1]))
