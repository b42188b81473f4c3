"""How overlaid arms and their truths look, and the axes that hold them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chirpcheck.report.choice import Choice
from chirpcheck.report.figures.canvas import BLUE, INK, RED
from chirpcheck.report.figures.labels import one_line
from chirpcheck.report.overlay import label_of
from chirpcheck.report.samples import Sample, quantiles

LOOKS: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dashes, "linewidth": 0.9}
    for colour, dashes in (
        ("#8f98a1", "solid"),
        (BLUE, (0, (4, 1.2))),
        (RED, "solid"),
        ("#009e73", (0, (1, 1))),
        ("#cc79a7", (0, (5, 1, 1, 1))),
        ("#e69f00", (0, (2, 1))),
    )
]
FILLS = ("#e4e9ee", "#c3cad2")
"""The first arm is filled, so that the others stand out against it."""
TRUTH: dict[str, Any] = {"color": INK, "linewidth": 0.6}
DRAWN = (0.002, 0.998)
"""The quantiles that an axis must hold."""


def limits(samples: Sequence[Sample], name: str) -> tuple[float, float]:
    ends = [quantiles(each.columns[name], each.weights, *DRAWN) for each in samples if name in each.columns]
    values = np.r_[np.ravel(ends), [each.truth[name] for each in samples if name in each.truth]]
    margin = 0.08 * np.ptp(values) or 1.0
    return values.min() - margin, values.max() + margin


def truths(samples: Sequence[Sample], name: str) -> list[tuple[float, dict[str, Any]]]:
    """One black line, or one for each arm where their truths differ."""
    found = {each.truth[name]: LOOKS[each.place]["color"] for each in reversed(samples) if name in each.truth}
    return [(value, TRUTH | ({"color": colour} if len(found) > 1 else {})) for value, colour in found.items()]


def legend_of(choice: Choice, samples: Sequence[Sample], room: float) -> list[tuple[str, Artist]]:
    """With no entry for the truth."""
    places = {sample.arm: sample.place for sample in samples}
    first = Patch(facecolor=FILLS[0], edgecolor=LOOKS[0]["color"], linewidth=0.6)
    return [
        (one_line(label_of(choice, arm), room), Line2D([], [], **LOOKS[place]) if place else first)
        for arm, place in places.items()
    ]


def truth_entry(samples: Sequence[Sample]) -> list[tuple[str, Artist]]:
    return [("truth", Line2D([], [], **TRUTH))] if any(sample.truth for sample in samples) else []
