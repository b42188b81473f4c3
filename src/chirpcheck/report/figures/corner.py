"""Corner plots that overlay arms on the same noise."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chirpcheck.errors import InputError
from chirpcheck.report.choice import COLUMN, PAGE, Choice
from chirpcheck.report.figures.canvas import PaperFigure
from chirpcheck.report.figures.density import density
from chirpcheck.report.figures.labels import inches, symbols_of
from chirpcheck.report.figures.layout import EDGE, HANDLE, LINE, FewTicks, add_panel, tick_inches, with_legend
from chirpcheck.report.figures.looks import FILLS, LOOKS, legend_of, limits, truth_entry, truths
from chirpcheck.report.figures.regions import draw_regions
from chirpcheck.report.overlay import case_words, chosen_overlays, telling_parameters
from chirpcheck.report.samples import Sample, read_samples, settle

GAP, SMALLEST_PANEL = 0.05, 0.45
MOST_IN_A_COLUMN, TICKS = 4, 3


def _marginal(axes: Axes, samples: Sequence[Sample], name: str) -> None:
    for sample in samples:
        if name in sample.columns:
            curve = density([sample.columns[name]], sample.weights)
            x, y = curve.axes[0], curve.values / np.trapezoid(curve.values, curve.axes[0])
            x, y = np.r_[x[0], x, x[-1]], np.r_[0, y, 0]
            if not sample.place:
                axes.fill(x, y, color=FILLS[0], linewidth=0)
            axes.plot(x, y, **LOOKS[sample.place])
    axes.set_ylim(0, None)
    axes.spines.left.set_visible(False)


def _joint(axes: Axes, samples: Sequence[Sample], x: str, y: str) -> None:
    for sample in samples:
        if {x, y} <= sample.columns.keys():
            draw_regions(axes, density([sample.columns[x], sample.columns[y]], sample.weights), sample)
    for value, look in truths(samples, y):
        axes.axhline(value, **look)
    axes.spines[:].set_visible(True)


def _canvas(choice: Choice, samples: Sequence[Sample], count: int, left: float, below: float) -> tuple[Figure, float]:
    """The figure and the step between panels. The legend stands in the empty corner, if it fits there."""
    width = choice.width or (COLUMN if count <= MOST_IN_A_COLUMN else PAGE)
    step = (width - left - EDGE + GAP) / count
    if step < SMALLEST_PANEL:
        raise InputError(f"{count} parameters do not fit in {width:g} inches", "Choose fewer, or a greater width.")
    height = below + count * min(step, 2.2)
    entries = legend_of(choice, samples, width - 1) + truth_entry(samples)
    free = (count - np.ceil(LINE * (len(entries) + 0.5) / step)) * step
    if max(inches(label) for label, _ in entries) + HANDLE > free:
        return with_legend(width, height, entries), step
    figure = PaperFigure((width, height))
    figure.legend([handle for _, handle in entries], [label for label, _ in entries], loc="upper right")
    return figure, step


def _corner(choice: Choice, samples: Sequence[Sample], names: Sequence[str]) -> Figure:
    labels = {name: settle(samples, name, symbols_of(choice.content, 0.65)) for name in names}
    ranges = {name: limits(samples, name) for name in names}
    tick = {name: tick_inches(*ranges[name], TICKS) for name in names}
    label = 0.05 + 0.16 * max(len(label.splitlines()) for label in labels.values())
    beside, under = 0.1 + max([0, *(tick[name] for name in names[1:])]), 0.15 + 0.71 * max(tick.values())
    left, below = beside + label, under + label
    figure, step = _canvas(choice, samples, len(names), left, below)
    side, tall = step - GAP, min(step, 2.2)
    for row, y in enumerate(names):
        for column, x in enumerate(names[: row + 1]):
            axes = add_panel(figure, left + column * step, below + (len(names) - 1 - row) * tall, side, tall - GAP)
            _marginal(axes, samples, x) if row == column else _joint(axes, samples, x, y)
            for value, look in truths(samples, x):
                axes.axvline(value, **look)
            axes.set(xlim=ranges[x], **({} if row == column else {"ylim": ranges[y]}))
            if row == len(names) - 1:
                axes.tick_params(axis="x", labelrotation=45)
                axes.xaxis.set_major_locator(FewTicks(TICKS))
                axes.set_xlabel(labels[x])
                axes.xaxis.set_label_coords(0.5, -under / (tall - GAP))
            else:
                axes.xaxis.set_visible(False)
            if column == 0 and row > 0:
                axes.yaxis.set_major_locator(FewTicks(TICKS))
                axes.set_ylabel(labels[y])
                axes.yaxis.set_label_coords(-beside / side, 0.5)
            else:
                axes.yaxis.set_visible(False)
    return figure


def corner(choice: Choice) -> Iterator[Figure]:
    for overlay in chosen_overlays(choice):
        if names := telling_parameters(choice, overlay):
            figure = _corner(choice, read_samples(choice, overlay.arms, [overlay.case], names), names)
            figure.set_label(case_words(choice.content, overlay.case))
            yield figure
