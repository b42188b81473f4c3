"""Where in parameter space an arm goes wrong: its judged error for each parameter and stratum."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chirpcheck.assess.parameters import ALL
from chirpcheck.physics.parameters import REGISTRY
from chirpcheck.report.choice import COLUMN, PAGE, Choice
from chirpcheck.report.content import SHIFT_TESTS
from chirpcheck.report.figures.canvas import INK
from chirpcheck.report.figures.labels import WIDTHS, inches, one_line, symbols_of
from chirpcheck.report.figures.layout import Layout, grid

MOST_MAPS = 4
SHADES = 17
CELL_HEIGHT, MOST_IN_A_COLUMN = 0.16, 14
CROSS: dict[str, Any] = {"marker": "X", "linestyle": "", "color": "white", "mec": INK, "mew": 0.6, "markersize": 6}


def _stratum_label(stratum: str) -> str:
    """Such as `true_chirp_mass=low`."""
    variable, _, part = stratum.partition("=")
    name = variable.removeprefix("true_")
    if name in REGISTRY:
        return f"{'true ' * (name != variable)}{REGISTRY[name].label} {part}"
    return one_line(f"{variable.replace('_', ' ').replace('snr', 'SNR')} {part}".strip(), 1.4)


def _draw(axes: Axes, values: pd.DataFrame, failing: np.ndarray, tolerance: float) -> None:
    reach = max(4 * tolerance, 1.0)
    colours = colormaps["RdBu_r"].resampled(SHADES).with_extremes(bad="#b9bfc5")
    mesh = axes.pcolormesh(values.to_numpy(), cmap=colours, vmin=-reach, vmax=reach, edgecolors="white", linewidth=0.5)
    rows, columns = np.nonzero(failing)
    axes.plot(columns + 0.5, rows + 0.5, **CROSS)
    axes.tick_params(length=0)
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, values.columns, rotation=90)
    axes.set_yticks(np.arange(len(values)) + 0.5, values.index)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    inch = axes.figure.dpi / axes.bbox.width
    bar = axes.inset_axes((1 + 0.08 * inch, 0, 0.09 * inch, 1))
    axes.figure.colorbar(mesh, cax=bar, ticks=[-reach, 0, reach], label=f"Error {WIDTHS}", extend="both")


def _map(choice: Choice, arm: str, rows: pd.DataFrame, shifts: pd.DataFrame) -> Figure:
    names, strata = choice.ordered(shifts.parameter), list(dict.fromkeys(shifts.stratum))
    values = shifts.pivot(index="parameter", columns="stratum", values="estimate").reindex(names, columns=strata)
    fails = set(rows.loc[rows.verdict == "fail", ["parameter", "stratum"]].itertuples(index=False, name=None))
    failing = np.array([[(name, stratum) in fails for stratum in strata] for name in names])
    values = values.rename(index=symbols_of(choice.content).symbol, columns=_stratum_label)
    left, below = (0.15 + max(map(inches, labels)) for labels in values.axes)
    layout = Layout(left, narrowest=1, height=CELL_HEIGHT * max(len(names), 5), below=below, right=0.65)
    width = choice.width or (COLUMN if len(strata) <= MOST_IN_A_COLUMN else PAGE)
    legend = {"a test fails": Line2D([], [], **CROSS)} if failing.any() else {}
    figure, (axes,), _ = grid([choice.title(arm)], width, layout, legend)
    _draw(axes, values, failing, shifts.tolerance.max())
    figure.set_label(arm)
    return figure


def stratum_maps(choice: Choice) -> Iterator[Figure]:
    verdicts = choice.content.table("verdicts")
    is_shift = verdicts.test.isin(SHIFT_TESTS) & verdicts.estimate.notna()
    verdicts = verdicts[verdicts.arm.isin(verdicts.arm[is_shift & (verdicts.stratum != ALL)].unique())]
    for arm, rows in choice.by_arm(verdicts, MOST_MAPS).items():
        if len(shifts := rows[is_shift[rows.index]].drop_duplicates(["parameter", "stratum"])):
            yield _map(choice, arm, rows, shifts)
