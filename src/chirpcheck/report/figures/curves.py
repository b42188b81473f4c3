"""Figures with one line a parameter, and the linear prediction beside the measured shifts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from chirpcheck.report.figures.canvas import ACCENTS, BAND, BLUE, GREY, INK, RED, one_line

NAMED = 3
MOST_POINTS = 400
SMALL_PANEL, FAINT_POINTS = 3, 34  # inches, and the points of an unnamed curve in a panel smaller than that


def _thinned(curve: np.ndarray) -> np.ndarray:
    return curve[np.linspace(0, len(curve) - 1, min(len(curve), FAINT_POINTS)).round().astype(int)]


def _lines(axes: Axes, curves: dict[str, np.ndarray], ranked: Sequence[str], failing: set[str], mark: str) -> None:
    """Twenty colours cannot be told apart, so only the first few curves are named."""
    named = sorted(ranked, key=lambda name: name not in failing)[:NAMED]
    is_small = axes.bbox.width < SMALL_PANEL * axes.figure.dpi
    others = [_thinned(curve) if is_small else curve for name, curve in curves.items() if name not in named]
    axes.add_collection(LineCollection(others, colors=GREY, linewidths=0.5, alpha=0.7))
    for index, name in enumerate(named):
        colour = RED if name in failing and index == 0 else ACCENTS[index]
        label = one_line(name, 23) + (f" ({mark})" if name in failing else "")
        axes.plot(*curves[name].T, color=colour, linewidth=1.3, label=label, zorder=5 - index)


def pp(axes: Axes, table: pd.DataFrame, is_first: bool, *, difference: bool = False) -> None:
    groups = {
        name: rows[["level", "fraction", "lower", "upper"]].to_numpy() for name, rows in table.groupby("parameter")
    }
    curves = {name: np.c_[rows[:, 0], rows[:, 1] - difference * rows[:, 0]] for name, rows in groups.items()}
    ranked = sorted(groups, key=lambda name: -np.abs(groups[name][:, 1] - groups[name][:, 0]).max())
    level, _, lower, upper = groups[table.parameter[table.n.idxmax()]].T
    axes.fill_between(level, lower - difference * level, upper - difference * level, color=BAND, linewidth=0)
    axes.plot([0, 1], [0, not difference], color=INK, linewidth=0.6)
    _lines(axes, curves, ranked, set(table.parameter[table.verdict == "fail"]), "fails")
    reach = 1.5 * max(np.abs(upper - level).max(), *(np.abs(curve[:, 1]).max() for curve in curves.values()))
    axes.set(xlim=(0, 1), ylim=(-reach, reach) if difference else (0, 1), xlabel="Rank of the truth")
    axes.set_ylabel(("Fraction below, minus the rank" if difference else "Fraction of injections below") * is_first)
    axes.legend(loc="upper left")
    axes.text(0.98, 0.03, f"n = {table.n.max():,}", transform=axes.transAxes, ha="right")


def convergence(axes: Axes, table: pd.DataFrame, is_first: bool) -> None:
    curves = {name: rows[["n", "z_mean"]].to_numpy(float) for name, rows in table.groupby("parameter")}
    error = table.groupby("n").z_se.median()
    axes.fill_between(error.index.to_numpy(float), -2 * error, 2 * error, color=BAND, linewidth=0)
    axes.axhline(0, color=INK, linewidth=0.6)
    ranked = sorted(curves, key=lambda name: -abs(curves[name][-1, 1]))
    _lines(axes, curves, ranked, set(table.parameter[~table.stable.astype(bool)]), "moves")
    reach = 1.7 * np.nanmax([0.05, table.z_mean.abs().max(), 2 * error.max()])
    axes.set(ylim=(-reach, reach), xlabel="Injections (repeats, for one truth)", ylabel="Mean error, widths" * is_first)
    axes.set_xticks(error.index)
    axes.legend(loc="upper right")


def predictions(axes: Axes, table: pd.DataFrame, is_first: bool) -> None:
    table = table.loc[table.shift_sigma.abs().nlargest(MOST_POINTS).index]
    reach = 1.15 * max(0.5, np.abs(table[["shift_sigma", "predicted_sigma"]].to_numpy()).max())
    axes.plot([-reach, reach], [-reach, reach], color=INK, linewidth=0.6)
    flagged = table["flags"].notna()
    for rows, face, label in ((table[~flagged], BLUE, "trusted"), (table[flagged], "none", "flagged")):
        axes.plot(
            rows.predicted_sigma, rows.shift_sigma, "o", color=BLUE, markerfacecolor=face, markersize=4, label=label
        )
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes.set(xlabel="Predicted shift, widths", ylabel="Measured shift, widths" * is_first)
    axes.legend(loc="upper left")
