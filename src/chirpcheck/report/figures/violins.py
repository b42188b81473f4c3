"""Marginal posteriors of several arms: overlaid for each of several cases, or side by side for one."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from chirpcheck.report.choice import COLUMN, Choice
from chirpcheck.report.figures.density import density
from chirpcheck.report.figures.labels import symbols_of
from chirpcheck.report.figures.layout import FewTicks, add_panel, tick_inches, with_legend
from chirpcheck.report.figures.looks import DRAWN, FILLS, LOOKS, legend_of, limits, truth_entry, truths
from chirpcheck.report.overlay import case_words, chosen_overlays, chosen_recoveries, telling_parameters
from chirpcheck.report.samples import Sample, quantiles, read_samples, settle
from chirpcheck.report.shown import Case, cases_beside

HALF_WIDTH, POINTS = 0.42, 50
HEIGHT, GAP, NARROWEST = 0.95, 0.12, 1.6


def _outline(sample: Sample, name: str, x: float) -> np.ndarray:
    curve = density([sample.columns[name]], sample.weights)
    low, high = quantiles(sample.columns[name], sample.weights, *DRAWN)
    y = np.linspace(low, high, POINTS)
    half = HALF_WIDTH * np.interp(y, curve.axes[0], curve.values) / curve.values.max()
    return np.c_[np.r_[x - half, x + half[::-1]], np.r_[y, y[::-1]]]


def _panel(axes: Axes, samples: Sequence[Sample], cases: Sequence[Case], name: str) -> None:
    places = sorted({sample.place for sample in samples})
    for place in places:
        own = [sample for sample in samples if sample.place == place and name in sample.columns]
        centres = [cases.index(sample.case) if len(cases) > 1 else places.index(place) for sample in own]
        if own:
            look = LOOKS[place] | {"linewidth": 0.7}
            outlines = [_outline(sample, name, x) for sample, x in zip(own, centres, strict=True)]
            face = "none" if place else FILLS[0]
            axes.add_collection(PolyCollection(outlines, edgecolor=look.pop("color"), facecolor=face, **look), False)
        if own and len(cases) == 1:
            lower, median, upper = quantiles(own[0].columns[name], own[0].weights, 0.05, 0.5, 0.95)
            x = centres[0]
            marks = [np.array([(x, lower), (x, upper)]), np.array([(x - 0.12, median), (x + 0.12, median)])]
            axes.add_collection(LineCollection(marks, colors=LOOKS[place]["color"], linewidths=1.2), False)
    for value, look in truths(samples, name):
        axes.axhline(value, **look)
    axes.set(xlim=(-0.55, (len(cases) if len(cases) > 1 else len(places)) - 0.45), ylim=limits(samples, name))
    axes.yaxis.set_major_locator(FewTicks())


def _name_cases(axes: Axes, cases: Sequence[Case]) -> None:
    injections, repeats = zip(*cases, strict=True)
    if len(set(injections)) == 1:
        label, ticks = "Noise draw", list(map(str, repeats))
    elif len(set(repeats)) == 1:
        label, ticks = "Injection", list(map(str, injections))
    else:
        label, ticks = "Injection, noise draw", [f"{injection}, {repeat}" for injection, repeat in cases]
    axes.set_xticks(range(len(cases)), ticks)
    axes.set_xlabel(label)


def _violins(choice: Choice, samples: Sequence[Sample], cases: Sequence[Case], names: Sequence[str]) -> Figure:
    width, labels = (
        choice.width or COLUMN,
        {name: settle(samples, name, symbols_of(choice.content, 0.8)) for name in names},
    )
    beside = 0.1 + max(tick_inches(*limits(samples, name)) for name in names)
    left = beside + 0.07 + 0.16 * max(len(label.splitlines()) for label in labels.values())
    columns = max(1, min(len(names), int(width / (NARROWEST if len(cases) == 1 else 2 * NARROWEST))))
    rows, below = math.ceil(len(names) / columns), 0.38 if len(cases) > 1 else 0.1
    across = width / columns - left - 0.04
    figure = with_legend(
        width, below + rows * (HEIGHT + GAP), legend_of(choice, samples, width - 1) + truth_entry(samples)
    )
    for index, name in enumerate(names):
        row, column = divmod(index, columns)
        bottom = below + (rows - 1 - row) * (HEIGHT + GAP)
        axes = add_panel(figure, left + column * width / columns, bottom, across, HEIGHT, ylabel=labels[name])
        axes.yaxis.set_label_coords(-beside / across, 0.5)
        _panel(axes, samples, cases, name)
        if len(cases) > 1 and index >= len(names) - columns:
            _name_cases(axes, cases)
        else:
            axes.xaxis.set_visible(False)
    return figure


def violins(choice: Choice) -> Iterator[Figure]:
    for overlay in chosen_overlays(choice)[:1]:
        if names := telling_parameters(choice, overlay):
            cases = cases_beside(overlay, chosen_recoveries(choice))
            figure = _violins(choice, read_samples(choice, overlay.arms, cases, names), cases, names)
            figure.set_label(case_words(choice.content, overlay.case) if len(cases) == 1 else "")
            yield figure
