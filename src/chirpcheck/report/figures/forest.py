"""Figures with one row a quantity: a point, its interval and the tolerance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chirpcheck.report.choice import COLUMN, Choice
from chirpcheck.report.figures.canvas import BAND, BLUE, GREEN, INK, RED
from chirpcheck.report.figures.labels import inches, one_line, symbols_of
from chirpcheck.report.figures.layout import Layout, by_arm, grid

MARKS = {"fail": (RED, "X", 6), "pass": (GREEN, "o", 4), "inconclusive": (BLUE, "D", 3.2), "": ("#4d555d", "s", 3.2)}
ROW_HEIGHT = 0.15
COLUMNS = ["row", "value", "low", "high", "centre", "verdict", "tolerance"]
MOST_SQUEEZE = 5
"""Panels share a scale, but for those that it would squeeze by more than this."""


def _verdicts(table: pd.DataFrame) -> np.ndarray:
    return table.verdict.astype(object).fillna("").to_numpy()


def _reach(table: pd.DataFrame) -> float:
    ends = table[["value", "low", "high"]].to_numpy(float) - table.centre.iloc[0]
    return 1.1 * np.nanmax([1.3 * table.tolerance.max(), *np.abs(ends).ravel()])


def _legend(table: pd.DataFrame) -> dict[str, Artist]:
    verdicts = set(_verdicts(table))
    legend: dict[str, Artist] = {
        verdict or "not judged": Line2D([], [], color=colour, marker=marker, markersize=size, markeredgewidth=0, lw=1)
        for verdict, (colour, marker, size) in MARKS.items()
        if verdict in verdicts and verdicts != {""}
    }
    return legend | ({"tolerance": Patch(color=BAND)} if table.tolerance.notna().any() else {})


@dataclass(frozen=True)
class Forest:
    rows: Mapping[str, str]
    """Each row's name and its label."""
    label: str
    limits: tuple[float | None, float | None] = (None, None)
    least_reach: float = 0.0
    """The axis reaches this far on each side of the centre, so that small numbers look small."""
    shared_reach: float = 0.0

    @property
    def layout(self) -> Layout:
        left = 0.15 + max(map(inches, self.rows.values()))
        return Layout(left, narrowest=1.25, height=ROW_HEIGHT * (len(self.rows) + 0.2))

    def __call__(self, axes: Axes, table: pd.DataFrame, is_first: bool) -> None:
        places = np.array([list(self.rows).index(row) for row in table.row])
        centre, tolerance = table.centre.iloc[0], table.tolerance.max()
        if np.isfinite(tolerance):
            axes.axvspan(centre - tolerance, centre + tolerance, color=BAND, linewidth=0, zorder=0)
        axes.axvline(centre, color=INK, linewidth=0.5)
        axes.hlines(range(len(self.rows)), 0, 1, BAND, linewidth=0.4, transform=axes.get_yaxis_transform(), zorder=0)
        verdicts, (value, low, high) = _verdicts(table), table[["value", "low", "high"]].to_numpy(float).T
        for verdict, (colour, marker, size) in MARKS.items():
            if (chosen := verdicts == verdict).any():
                ends = np.column_stack([low[chosen], high[chosen], np.full(chosen.sum(), np.nan)]).ravel()
                axes.plot(ends, places[chosen].repeat(3), color=colour, linewidth=1)
                axes.plot(value[chosen], places[chosen], marker, color=colour, markersize=size, markeredgewidth=0)
        reach = max(self.least_reach, _reach(table))
        reach = max(reach, self.shared_reach) if self.shared_reach < MOST_SQUEEZE * reach else reach
        left, right = self.limits
        axes.set_xlim(centre - reach if left is None else left, centre + reach if right is None else right)
        axes.set_ylim(len(self.rows) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.set_yticks(range(len(self.rows) * is_first), list(self.rows.values()) * is_first)
        axes.spines.left.set_visible(False)
        axes.set_xlabel(self.label)


def forest(
    choice: Choice,
    table: pd.DataFrame,
    label: str,
    limits: tuple[float | None, float | None] = (None, None),
    reach: float = 0.5,
    most: int | None = None,
) -> Iterator[Figure]:
    """`table` has `value`, `low`, `high` and `centre`, a `parameter` or a `row`, and maybe a verdict and tolerance."""
    is_by_parameter = "parameter" in table
    table = table.assign(row=table.parameter) if is_by_parameter else table
    arms = {
        arm: rows.reindex(columns=COLUMNS) for arm, rows in choice.by_arm(table.dropna(subset="value"), most).items()
    }
    if arms:
        shown = pd.concat(arms.values())
        names = choice.ordered(shown.row) if is_by_parameter else shown.row.unique()
        rows = {name: symbols_of(choice.content).symbol(name) for name in names}
        draw = Forest(rows, label, limits, reach, max(map(_reach, arms.values())))
        yield from by_arm(choice, arms, draw.layout, draw, _legend(shown))


def across_arms(choice: Choice, table: pd.DataFrame, label: str, reach: float) -> Iterator[Figure]:
    """One panel, with one row an arm."""
    if arms := choice.by_arm(table.dropna(subset="value")):
        width = choice.width or COLUMN
        draw = Forest({arm: one_line(choice.arms[arm], 0.48 * width) for arm in arms}, label, least_reach=reach)
        figure, (axes,), _ = grid([""], width, draw.layout, {})
        draw(axes, pd.concat(arms.values()).rename(columns={"arm": "row"}).reindex(columns=COLUMNS), True)
        yield figure
