"""Sky maps that overlay arms on the same noise. Both projections keep areas, and have east on the left."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse
from numpy.typing import ArrayLike

from chirpcheck.numerics.arrays import Real
from chirpcheck.report.choice import COLUMN, Choice
from chirpcheck.report.figures.canvas import INK, SMALL
from chirpcheck.report.figures.density import density
from chirpcheck.report.figures.layout import FewTicks, add_panel, tick_inches, with_legend
from chirpcheck.report.figures.looks import LOOKS, legend_of, truths
from chirpcheck.report.figures.regions import draw_regions
from chirpcheck.report.overlay import case_words, chosen_overlays
from chirpcheck.report.samples import Sample, quantiles, read_samples
from chirpcheck.report.shown import recoveries_of

ZOOM = 25
"""Degrees. Posteriors that lie within this of their centre get a close-up."""
STAR: dict[str, Any] = {
    "marker": "*",
    "markersize": 7,
    "linestyle": "",
    "markeredgecolor": "white",
    "markeredgewidth": 0.3,
}

Projection = Callable[..., list[Real]]
"""From `ra` and `dec` to a plane."""


def lambert(ra: ArrayLike, dec: ArrayLike, centre: tuple[float, float]) -> list[Real]:
    """Degrees east and north of the centre, in Lambert's azimuthal projection."""
    turn, (sine, cosine) = np.subtract(ra, centre[0]), (np.sin(centre[1]), np.cos(centre[1]))
    scale = np.degrees(np.sqrt(2 / (1 + 1e-12 + sine * np.sin(dec) + cosine * np.cos(dec) * np.cos(turn))))
    return [scale * np.cos(dec) * np.sin(turn), scale * (cosine * np.sin(dec) - sine * np.cos(dec) * np.cos(turn))]


def hammer(ra: ArrayLike, dec: ArrayLike) -> list[Real]:
    """The whole sky, with 12 h in the middle: Lambert's hemisphere stretched to twice its width."""
    east, north = lambert((np.mod(ra, 2 * np.pi) - np.pi) / 2, dec, (0.0, 0.0))
    return [2 * east, north]


def _centre(samples: Sequence[Sample]) -> tuple[float, float]:
    equatorial = sum(each.weights @ (np.cos(each.columns["dec"]) * np.exp(1j * each.columns["ra"])) for each in samples)
    polar = sum(each.weights @ np.sin(each.columns["dec"]) for each in samples)
    return float(np.angle(equatorial) % (2 * np.pi)), float(np.arctan2(polar, abs(equatorial)))


def _radius(samples: Sequence[Sample], project: Projection) -> float:
    ends = [quantiles(np.hypot(*project(**each.columns)), each.weights, 0.97)[0] for each in samples]
    return max(*ends, *(np.hypot(*project(**each.truth)) if len(each.truth) == 2 else 0 for each in samples))


def _whole_sky(width: float, entries: list[tuple[str, Artist]]) -> tuple[Axes, Ellipse]:
    across, radius = width - 0.52, float(hammer(0, np.pi / 2)[1])
    axes = add_panel(with_legend(width, across / 2 + 0.25, entries), 0.47, 0.21, across, across / 2)
    axes.set(xlim=(2.01 * radius, -2.01 * radius), ylim=(-1.01 * radius, 1.01 * radius))
    axes.set_axis_off()
    steps, hours, degrees = np.linspace(0, 1 - 1e-9, 30), range(3, 24, 3), range(-60, 61, 30)
    meridians = [hammer(np.radians(15 * hour), np.pi * (steps - 0.5)) for hour in hours]
    parallels = [hammer(2 * np.pi * steps, np.radians(degree)) for degree in degrees]
    lines = [np.column_stack(line) for line in (*meridians, *parallels)]
    axes.add_collection(LineCollection(lines, colors="#c3cad2", linewidths=0.3, zorder=0), False)
    for hour in hours:
        axes.text(float(hammer(np.radians(15 * hour), 0)[0]), 1.5, f"{hour}h", ha="center", va="bottom", size=SMALL - 1)
    for degree, (x, y) in zip(degrees, parallels, strict=True):
        label = f"{degree}\N{DEGREE SIGN}".replace("-", "\N{MINUS SIGN}")
        axes.text(x[-1] + 3 + abs(degree) / 15, 1.06 * y[-1], label, ha="right", va="center", size=SMALL - 1)
    axes.text(0, -1.05 * radius, r"Right ascension $\alpha$", ha="center", va="top")
    axes.text(
        -0.27 / across, 0.5, r"Declination $\delta$", transform=axes.transAxes, rotation=90, ha="right", va="center"
    )
    axes.add_artist(outline := Ellipse((0, 0), 4 * radius, 2 * radius, fill=False, color=INK, linewidth=0.6, zorder=3))
    return axes, outline


def _close_up(width: float, entries: list[tuple[str, Artist]], centre: tuple[float, float], radius: float) -> Axes:
    left = 0.32 + tick_inches(-radius, radius)
    side = min(width - left - 0.15, 4)
    axes = add_panel(with_legend(width, side + 0.45, entries), max(left, (width - side) / 2), 0.4, side, side)
    places, (ra, dec) = max(1, 2 - int(np.floor(np.log10(radius)))), np.degrees(centre)
    axes.set(xlim=(radius, -radius), xlabel=rf"East of $\alpha = {ra:.{places}f}$° [deg]")
    axes.set(ylim=(-radius, radius), ylabel=rf"North of $\delta = {dec:.{places}f}$° [deg]")
    axes.spines[:].set_visible(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(FewTicks())
    return axes


def _sky(width: float, samples: Sequence[Sample], entries: list[tuple[str, Artist]]) -> Figure:
    centre = _centre(samples)
    project: Projection = partial(lambert, centre=centre)
    if (radius := _radius(samples, project)) < ZOOM:
        axes, outline = _close_up(width, entries, centre, 1.2 * radius), None
    else:
        (axes, outline), project = _whole_sky(width, entries), hammer
    for sample in samples:
        plane = project(sample.columns["ra"], sample.columns["dec"])
        for patch in draw_regions(axes, density(plane, sample.weights, is_round=True), sample):
            patch.set_clip_path(outline or axes.patch)
    positions = {
        (each.truth["ra"], each.truth["dec"]): LOOKS[each.place]["color"] for each in samples if len(each.truth) == 2
    }
    for position, colour in positions.items():
        x, y = project(*position)
        axes.add_line(Line2D([x], [y], color=colour if len(positions) > 1 else INK, zorder=4, **STAR))
    return axes.figure  # type: ignore[return-value]


def _area(square_degrees: float) -> str:
    return f", {float(f'{square_degrees:.2g}'):g} deg\N{SUPERSCRIPT TWO}" if np.isfinite(square_degrees) else ""


def sky(choice: Choice) -> Iterator[Figure]:
    content, width = choice.content, choice.width or COLUMN
    for overlay in chosen_overlays(choice)[:1]:
        samples = read_samples(choice, overlay.arms, [overlay.case], ("ra", "dec"))
        if samples := [sample for sample in samples if len(sample.columns) == 2]:
            areas = recoveries_of(content.table("recoveries"), overlay.arms, [overlay.case]).set_index("arm").sky_area90
            arms = zip(samples, legend_of(choice, samples, width - 1.3), strict=True)
            entries = [(label + _area(areas[sample.arm]), handle) for sample, (label, handle) in arms]
            entries += [("truth", Line2D([], [], color=INK, **STAR))] if truths(samples, "ra") else []
            figure = _sky(width, samples, entries)
            figure.set_label(case_words(content, overlay.case))
            yield figure
