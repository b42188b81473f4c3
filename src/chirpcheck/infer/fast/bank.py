"""Random template banks, as dense as the metric asks: a light binary needs many more templates than a heavy one."""

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.metric import Metric
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.numerics.arrays import Real
from chirpcheck.numerics.weights import resample
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.masses import mass_measures

PROBES = 12
"""Binaries at which the metric is measured."""
FEWEST, MOST = 60, 3000
"""Bounds on the number of distinct templates. Each stands for a cell of the cube with a match of about 0.87."""
OVERHANG, MARGIN = 0.08, 1e-3
"""Draws beyond the cube come back to just inside its faces, where the best fits to glitches lie."""


class Bank:
    def __init__(self, space: SampledSpace, metric: Metric, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        unit, log_masses = self._prior_draws(40 * PROBES)
        self._by_mass = unit[np.argsort(log_masses)]
        probes = np.argsort(log_masses)[np.linspace(0, len(unit) - 1, PROBES).astype(int)]
        log_counts = np.log1p(metric(unit[probes])[0]).sum(axis=1) / 2
        self._centre = log_masses[probes].mean()
        design = np.column_stack([np.ones(PROBES), log_masses[probes] - self._centre])
        self._power_law = np.linalg.lstsq(design, log_counts, rcond=1e-6)[0]
        self.templates = float(np.clip(self._density(log_masses).mean(), FEWEST, MOST))

    def cover(self, count: int) -> Real:
        """Binaries that span the prior's masses. The first is where templates are many, and is their reference."""
        order = np.roll(np.arange(count), -(count // 3))
        return self._by_mass[(np.linspace(0, 1, count)[order] ** 2 * (len(self._by_mass) - 1)).astype(int)]

    def draw(self, density: float, ranges: int) -> tuple[Real, NDArray[np.intp]]:
        """`density` templates for each distinct one, and in which of so many `ranges` of log chirp mass each lies."""
        count = int(density * self.templates)
        unit, log_masses = self._prior_draws(10 * count)
        weights = self._density(log_masses)
        rows = np.unique(resample(weights + weights.mean() / 2, count, self._rng))
        edges = np.linspace(log_masses.min(), log_masses.max(), ranges + 1)[1:-1]
        return unit[rows], np.searchsorted(edges, log_masses[rows])

    def _density(self, log_masses: Real) -> Real:
        """The distinct templates that the cube would hold, were it all like this chirp mass."""
        return np.asarray(np.exp(self._power_law[0] + self._power_law[1] * (log_masses - self._centre)))

    def _prior_draws(self, count: int) -> tuple[Real, Real]:
        """Points of the cube that the constraints allow, and their log chirp masses."""
        cube = self._space.cube
        unit = self._rng.uniform(-OVERHANG, 1 + OVERHANG, (int(count / min(np.exp(cube.log_allowed), 1)), len(cube)))
        unit = np.clip(unit, MARGIN, 1 - MARGIN)
        unit = unit[self._space.allows(unit)]
        source = waveform_parameters(self._space.binaries(unit), cube.cosmology)
        return unit, np.log(mass_measures(source["mass_1"], source["mass_2"])["chirp_mass"])
