"""Figures with one line a parameter, and the linear prediction beside the measured shifts."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from chirpcheck.report.choice import Choice
from chirpcheck.report.figures.canvas import ACCENTS, BAND, BLUE, GREY, INK, RED
from chirpcheck.report.figures.labels import WIDTHS, symbols_of
from chirpcheck.report.figures.layout import MOST_PANELS, Layout, Legend, by_arm
from chirpcheck.report.symbols import Symbols

SQUARES = Layout(left=0.55, narrowest=1.7, gap=0.45)
DASHES = ("solid", (0, (4, 1.2)), (0, (1, 1)))
"""Twenty colours cannot be told apart, so only this many curves are named."""
MOST_POINTS = 400
SMALL_PANEL, FAINT_POINTS = 2.5, 34  # inches, and the points of an unnamed curve in a panel smaller than that


def _thinned(curve: np.ndarray) -> np.ndarray:
    return curve[np.linspace(0, len(curve) - 1, min(len(curve), FAINT_POINTS)).round().astype(int)]


def _lines(axes: Axes, curves: dict[str, np.ndarray], labels: Mapping[str, str], failing: set[str], mark: str) -> None:
    """`labels` holds the curve that strays farthest first."""
    named = sorted(labels, key=lambda name: name not in failing)[: len(DASHES)]
    is_small = axes.bbox.width < SMALL_PANEL * axes.figure.dpi
    others = [_thinned(curve) if is_small else curve for name, curve in curves.items() if name not in named]
    axes.add_collection(LineCollection(others, colors=GREY, linewidths=0.35))
    for index, name in enumerate(named):
        colour = RED if name in failing and index == 0 else ACCENTS[index]
        axes.plot(*curves[name].T, color=colour, linestyle=DASHES[index], linewidth=1.2, zorder=5 - index)
    marked = [labels[name] + (f" ({mark})" if name in failing else "") for name in named]
    axes.legend(axes.lines[-len(named) :], marked, loc="upper left")


def _under_legend(reach: float) -> tuple[float, float]:
    return -1.1 * reach, 2.3 * reach


def _legend(arms: dict[str, pd.DataFrame], band: str) -> Legend:
    has_others = any(rows.parameter.nunique() > len(DASHES) for rows in arms.values())
    others = {"other parameters": Line2D([], [], color=GREY, linewidth=0.5)} if has_others else {}
    return {band: Patch(color=BAND), **others}


def _pp(axes: Axes, table: pd.DataFrame, is_first: bool, *, symbols: Symbols, difference: bool) -> None:
    groups = {
        name: rows[["level", "fraction", "lower", "upper"]].to_numpy() for name, rows in table.groupby("parameter")
    }
    curves = {name: np.c_[rows[:, 0], rows[:, 1] - difference * rows[:, 0]] for name, rows in groups.items()}
    ranked = sorted(groups, key=lambda name: -np.abs(groups[name][:, 1] - groups[name][:, 0]).max())
    level, _, lower, upper = groups[table.parameter[table.n.idxmax()]].T
    axes.fill_between(level, lower - difference * level, upper - difference * level, color=BAND, linewidth=0)
    axes.plot([0, 1], [0, not difference], color=INK, linewidth=0.5)
    labels = {name: symbols.symbol(name) for name in ranked}
    _lines(axes, curves, labels, set(table.parameter[table.verdict == "fail"]), "fails")
    reach = max(np.abs(upper - level).max(), *(np.abs(curve[:, 1]).max() for curve in curves.values()))
    axes.set(xlim=(0, 1), ylim=_under_legend(reach) if difference else (0, 1))
    axes.set_xlabel(f"Rank $p$ of {table.n.max():,} true values")
    axes.set_ylabel(("Fraction below $p$" + ", minus $p$" * difference) * is_first)


def pp(choice: Choice, *, difference: bool = False) -> Iterator[Figure]:
    content = choice.content
    arms = choice.by_arm(content.judged(content.without_withheld(content.table("pp")), "ranks"))
    draw = partial(_pp, symbols=symbols_of(content, 0.9), difference=difference)
    return by_arm(choice, arms, SQUARES, draw, _legend(arms, "95% band"))


def _convergence(axes: Axes, table: pd.DataFrame, is_first: bool, *, symbols: Symbols, counted: str) -> None:
    curves = {name: rows[["n", "z_mean"]].to_numpy(float) for name, rows in table.groupby("parameter")}
    error = table.groupby("n").z_se.median()
    axes.fill_between(error.index.to_numpy(float), -2 * error, 2 * error, color=BAND, linewidth=0)
    axes.axhline(0, color=INK, linewidth=0.5)
    ranked = sorted(curves, key=lambda name: -abs(curves[name][-1, 1]))
    labels = {name: symbols.symbol(name) for name in ranked}
    _lines(axes, curves, labels, set(table.parameter[~table.stable.astype(bool)]), "moves")
    reach = np.nanmax([0.05, table.z_mean.abs().max(), 2 * error.max()])
    axes.set(ylim=_under_legend(reach), xlabel=counted, ylabel=f"Mean error {WIDTHS}" * is_first)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def convergence(choice: Choice) -> Iterator[Figure]:
    content = choice.content
    table = content.without_withheld(content.table("convergence"))
    arms = choice.by_arm(table[table.axis == "injections"], MOST_PANELS)
    counted = "Injections" if content.table("recoveries").injection.nunique() > 1 else "Noise draws"
    draw = partial(_convergence, symbols=symbols_of(content, 0.9), counted=counted)
    return by_arm(choice, arms, SQUARES, draw, _legend(arms, "two standard errors"))


def _point(is_trusted: bool) -> dict[str, Any]:
    face = BLUE if is_trusted else "none"
    return {"linestyle": "", "marker": "o", "markersize": 3.5, "color": BLUE, "markerfacecolor": face, "mew": 0.6}


def _predictions(axes: Axes, table: pd.DataFrame, is_first: bool) -> None:
    table = table.loc[table.shift_sigma.abs().nlargest(MOST_POINTS).index]
    reach = 1.15 * max(0.5, np.abs(table[["shift_sigma", "predicted_sigma"]].to_numpy()).max())
    axes.plot([-reach, reach], [-reach, reach], color=INK, linewidth=0.5)
    for is_trusted, rows in table.groupby(table["flags"].isna()):
        axes.add_line(Line2D(rows.predicted_sigma, rows.shift_sigma, **_point(is_trusted)))
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set(xlabel=f"Predicted shift {WIDTHS}", ylabel=f"Measured shift {WIDTHS}" * is_first)


def predictions(choice: Choice) -> Iterator[Figure]:
    table = choice.content.comparable(choice.content.table("shifts"))
    arms = choice.by_arm(table.dropna(subset=["shift_sigma", "predicted_sigma"]))
    found = {is_trusted for rows in arms.values() for is_trusted in rows["flags"].isna()}
    names = {
        flag: name for flag, name in ((True, "linear regime"), (False, "beyond the linear regime")) if flag in found
    }
    legend = {name: Line2D([], [], **_point(is_trusted)) for is_trusted, name in names.items()}
    return by_arm(choice, arms, SQUARES, _predictions, legend)
