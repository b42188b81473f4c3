"""Where in parameter space an arm goes wrong: its judged error for each parameter and stratum."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from chirpcheck.assess.parameters import ALL
from chirpcheck.report.content import SHIFT_TESTS, Content
from chirpcheck.report.figures.canvas import INK, Layout, Picture, grid, one_line, save, title

MOST_MAPS = 4
SHADES = 17
CELL_WIDTH, CELL_HEIGHT = 0.36, 0.18


def _draw(axes: Axes, values: pd.DataFrame, failing: np.ndarray, tolerance: float) -> None:
    reach = max(4 * tolerance, 1.0)
    colours = colormaps["RdBu_r"].resampled(SHADES).with_extremes(bad="#d5d9dd")
    mesh = axes.pcolormesh(values.to_numpy(), cmap=colours, vmin=-reach, vmax=reach, edgecolors="white", linewidth=0.5)
    rows, columns = np.nonzero(failing)
    axes.plot(columns + 0.5, rows + 0.5, "X", color="white", markeredgecolor=INK, markeredgewidth=0.6, markersize=7)
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, values.columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(values)) + 0.5, [one_line(name, 23) for name in values.index])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    inch = 1 / (CELL_WIDTH * values.shape[1])
    scale = axes.figure.colorbar(
        mesh, cax=axes.inset_axes((1 + 0.15 * inch, 0, 0.12 * inch, 1)), ticks=[-reach, 0, reach]
    )
    scale.set_label("Error, widths")


def stratum_maps(content: Content) -> list[Picture]:
    verdicts = content.tables["verdicts"]
    verdicts = verdicts[verdicts.arm.isin(verdicts.arm[verdicts.stratum != ALL].unique())]
    pictures: list[Picture] = []
    for arm, rows in content.by_arm(verdicts).items():
        shifts = rows[rows.test.isin(SHIFT_TESTS)].dropna(subset="estimate").drop_duplicates(["parameter", "stratum"])
        if shifts.stratum.nunique() < 2 or len(pictures) == MOST_MAPS:
            continue
        names = [name for name in content.parameters if name in set(shifts.parameter)]
        strata = list(dict.fromkeys(shifts.stratum))
        values = shifts.pivot(index="parameter", columns="stratum", values="estimate").reindex(names, columns=strata)
        fails = set(rows.loc[rows.verdict == "fail", ["parameter", "stratum"]].itertuples(index=False, name=None))
        failing = np.array([[(name, stratum) in fails for stratum in strata] for name in names])
        width = min(CELL_WIDTH * len(strata), 8)
        figure, (axes,) = grid(1, Layout(width, CELL_HEIGHT * len(names), left=1.55, gap=1.1, below=1.25))
        axes.set_title(title(arm, width + 1), fontweight="bold")
        _draw(axes, values, failing, shifts.tolerance.max())
        pictures.append(save(figure, content.root, f"strata-{len(pictures) + 1}", arm))
    return pictures
