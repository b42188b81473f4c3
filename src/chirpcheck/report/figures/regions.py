"""Credible regions on a pair of axes."""

import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from chirpcheck.report.figures.density import Density
from chirpcheck.report.figures.looks import FILLS, LOOKS
from chirpcheck.report.samples import Sample


def draw_regions(axes: Axes, density: Density, sample: Sample) -> list[PathPatch]:
    """The 90% and the 50% region. Each is one patch, which costs far less than `Axes.contour`."""
    (x, y), patches = density.axes, []
    generator = contour_generator(x, y, density.values.T, fill_type="OuterCode")
    for level, fill, weight in zip(density.levels, FILLS, (1.0, 0.6), strict=True):
        outline = Path.make_compound_path(*map(Path, *generator.filled(level, np.inf)))
        look = LOOKS[sample.place] | {"linewidth": weight * LOOKS[sample.place]["linewidth"]}
        look |= {"edgecolor": look.pop("color"), "facecolor": "none" if sample.place else fill}
        patches.append(PathPatch(outline, **look))
        axes.add_artist(patches[-1])
    return patches
