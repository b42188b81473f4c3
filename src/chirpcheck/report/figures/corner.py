"""Corner plots of weighted posteriors, with the truth."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chirpcheck.artifacts.parquet import read_columns
from chirpcheck.numerics.arrays import Real
from chirpcheck.report.content import Content
from chirpcheck.report.figures.canvas import BLUE, RED, Picture, save, title
from chirpcheck.report.shown import worst_recoveries

USUAL = ("chirp_mass", "mass_ratio", "chi_eff", "luminosity_distance")
SIZE, BINS = 4, 36
BLUR = 1.3  # bins
PANEL, MARGIN = 0.95, 0.8
GPS_TIME = 1e6


def _range(values: Real, weights: Real, truth: float) -> tuple[float, float]:
    low, high = np.quantile(values, [0.002, 0.998], weights=weights, method="inverted_cdf")
    low, high = np.fmin(low, truth), np.fmax(high, truth)
    margin = 0.08 * (high - low) or 1.0
    return low - margin, high + margin


def _contours(axes: Axes, x: Real, y: Real, weights: Real, ranges: list[tuple[float, float]]) -> None:
    density, x_edges, y_edges = np.histogram2d(x, y, BINS, ranges, weights=weights)
    blur = np.exp(-0.5 * np.subtract.outer(np.arange(BINS), np.arange(BINS)) ** 2 / BLUR**2)
    density = blur @ density @ blur
    falling = np.sort(density.ravel())[::-1]
    levels = falling[np.searchsorted(falling.cumsum(), np.array([0.9, 0.5]) * falling.sum())]
    centres = [(edges[1:] + edges[:-1]) / 2 for edges in (x_edges, y_edges)]
    axes.contourf(*centres, density.T, np.unique([*levels, 2 * falling[0]]), colors=["#b9d8ec", "#4d9cc9"])


def _corner(samples: dict[str, Real], truths: dict[str, float], weights: Real, heading: str) -> Figure:
    names, side = list(samples), MARGIN + max(len(samples), 3) * PANEL + 0.15
    ranges = {name: _range(samples[name], weights, truths[name]) for name in names}
    figure = Figure((side, side + 0.45))
    figure.text(0.02, 0.985, heading, va="top", fontweight="bold")
    for row, y in enumerate(names):
        for column, x in enumerate(names[: row + 1]):
            box = np.array(
                [MARGIN + column * PANEL, MARGIN + (len(names) - 1 - row) * PANEL, PANEL - 0.06, PANEL - 0.06]
            )
            axes = figure.add_axes(tuple(box / np.tile(figure.get_size_inches(), 2)), xlim=ranges[x])
            axes.locator_params(nbins=3)
            if row == column:
                axes.stairs(*np.histogram(samples[x], BINS, ranges[x], weights=weights), color=BLUE)
            else:
                _contours(axes, samples[x], samples[y], weights, [ranges[x], ranges[y]])
                axes.set(xlim=ranges[x], ylim=ranges[y])
                axes.axhline(truths[y], color=RED, linewidth=0.9)
            axes.axvline(truths[x], color=RED, linewidth=0.9)
            axes.tick_params(labelsize=7)
            axes.tick_params(axis="x", labelrotation=40)
            if row == len(names) - 1:
                axes.set_xlabel(title(x.replace("_", " "), 1.3), fontsize=7)
            else:
                axes.set_xticks([])
            if column == 0 and row > 0:
                axes.set_ylabel(title(y.replace("_", " "), 1.3), fontsize=7)
            else:
                axes.set_yticks([])
    return figure


def _shown(estimates: pd.DataFrame, columns: dict[str, Real]) -> list[str]:
    """The parameter that is farthest off, and the usual ones."""
    estimates = estimates[estimates.parameter.isin(list(columns))]
    worst = estimates.parameter[estimates.z.abs().nlargest(1).index] if estimates.z.notna().any() else []
    present = list(estimates.parameter)
    chosen = list(dict.fromkeys([*worst, *(name for name in USUAL if name in present), *present]))[:SIZE]
    return sorted(chosen, key=lambda name: (*USUAL, name).index(name))


def _picture(content: Content, recovery: Any, number: int) -> Picture | None:
    table = content.tables["estimates"]
    rows = table[(table.injection == recovery.injection) & (table["repeat"] == recovery.repeat)]
    rows = content.comparable(rows[rows.arm == recovery.arm])
    columns, _ = read_columns(content.root / recovery.posterior)
    samples, truths = {}, {}
    for name in _shown(rows, columns):
        values, truth = columns[name], rows.truth[rows.parameter == name].iloc[0]
        if abs(middle := np.median(values)) > GPS_TIME:
            name, values, truth = "time from its median, ms", 1e3 * (values - middle), 1e3 * (truth - middle)
        samples[name], truths[name] = values, truth
    if not samples:
        return None
    unit = f"injection {recovery.injection}, repeat {recovery.repeat}"
    figure = _corner(samples, truths, columns["weight"], f"{title(recovery.arm, 4)}\n{unit}")
    error = f"; largest error {recovery.worst_z:.1f} widths" if np.isfinite(recovery.worst_z) else ""
    return save(figure, content.root, f"corner-{number}", f"{recovery.arm}, {unit}{error}")


def corner_plots(content: Content) -> list[Picture]:
    worst = worst_recoveries(content.tables["recoveries"]).itertuples()
    return [picture for number, row in enumerate(worst, 1) if (picture := _picture(content, row, number))]
