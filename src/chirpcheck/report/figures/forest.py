"""Figures with one row a quantity: a point, its interval and the tolerance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from chirpcheck.assess.statistics.intervals import Z90
from chirpcheck.report.content import MOST_ARMS, Content
from chirpcheck.report.figures.canvas import (
    BAND,
    BLUE,
    GREEN,
    GREY,
    INK,
    RED,
    Layout,
    Picture,
    grid,
    one_line,
    panels,
    save,
)

MARKS = {"fail": (RED, "X", 7), "pass": (GREEN, "o", 4.5), "inconclusive": (BLUE, "D", 3.5), "": (GREY, "s", 3.5)}
ROW_HEIGHT = 0.165


@dataclass(frozen=True)
class Forest:
    """Takes tables with the columns `row`, `value`, `low`, `high`, `centre`, and maybe `verdict` and `tolerance`."""

    rows: Sequence[str]
    label: str
    limits: tuple[float, float] | None = None
    least_reach: float = 0.0
    """The axis reaches this far on each side of the centre, so that small numbers look small."""
    letters: int = 23

    def __call__(self, axes: Axes, table: pd.DataFrame, is_first: bool) -> None:
        table = table.reindex(columns=["row", "value", "low", "high", "centre", "verdict", "tolerance"])
        places = np.array([self.rows.index(row) for row in table.row])
        centre, tolerance = table.centre.iloc[0], table.tolerance.max()
        if np.isfinite(tolerance):
            axes.axvspan(centre - tolerance, centre + tolerance, color=BAND, linewidth=0, zorder=0)
        axes.axvline(centre, color=INK, linewidth=0.6)
        axes.hlines(range(len(self.rows)), 0, 1, BAND, linewidth=0.4, transform=axes.get_yaxis_transform(), zorder=0)
        verdicts = table.verdict.astype(object).fillna("").to_numpy()
        value, low, high = table[["value", "low", "high"]].to_numpy(float).T
        for verdict, (colour, marker, size) in MARKS.items():
            if (chosen := verdicts == verdict).any():
                gaps = np.full(chosen.sum(), np.nan)
                ends = np.column_stack([low[chosen], high[chosen], gaps]).ravel()
                axes.plot(ends, places[chosen].repeat(3), color=colour, linewidth=1.2)
                axes.plot(value[chosen], places[chosen], marker, color=colour, markersize=size, markeredgewidth=0)
        reach = np.nanmax([self.least_reach, 1.3 * tolerance, *np.abs(np.r_[value, low, high] - centre)])
        axes.set_xlim(self.limits or (centre - 1.1 * reach, centre + 1.1 * reach))
        axes.set_ylim(len(self.rows) - 0.4, -0.6)
        axes.set_yticks(
            range(len(self.rows)) if is_first else [], [one_line(row, self.letters) for row in self.rows] * is_first
        )
        axes.tick_params(axis="y", length=0)
        axes.spines.left.set_visible(False)
        axes.set_xlabel(self.label)


def forest(
    content: Content,
    name: str,
    table: pd.DataFrame,
    label: str,
    limits: tuple[float, float] | None = None,
    reach: float = 0.5,
    most: int = MOST_ARMS,
) -> list[Picture]:
    arms = content.by_arm(table.dropna(subset="value"), most)
    present = dict.fromkeys(row for rows in arms.values() for row in rows.row)
    rows = [row for row in content.parameters if row in present]
    rows += [row for row in present if row not in rows]
    layout = Layout(4.6 if len(arms) == 1 else 2.55, ROW_HEIGHT * (len(rows) + 0.2), left=1.55)
    return panels(content.root, name, arms, layout, Forest(rows, label, limits, reach))


def in_widths(table: pd.DataFrame) -> pd.DataFrame:
    """For tables with `z_mean` and `z_se`."""
    value, error = table.z_mean, Z90 * table.z_se
    return table.assign(row=table.parameter, value=value, low=value - error, high=value + error, centre=0.0)


def across_arms(content: Content, name: str, table: pd.DataFrame, label: str) -> list[Picture]:
    """One panel, with one row an arm."""
    table = table[table.arm.isin(content.arms)].dropna(subset="value")
    if table.empty:
        return []
    rows = [arm for arm in content.arms if arm in set(table.arm)]
    letters = min(60, max(map(len, rows)))
    layout = Layout(3.2, ROW_HEIGHT * (len(rows) + 0.2), left=0.3 + letters / 14, above=0.2)
    figure, (axes,) = grid(1, layout)
    Forest(rows, label, least_reach=5, letters=letters)(axes, table.assign(row=table.arm, centre=0.0), True)
    return [save(figure, content.root, name, label)]
