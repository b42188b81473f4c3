"""The parameters that the fast path samples. It sums over the others."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from chirpcheck.infer.problem import Problem
from chirpcheck.infer.sampling.cube import AZIMUTHS, Cube, normal_scores
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.parameters import INCLINATIONS, PLACEMENT
from chirpcheck.physics.waveforms.harmonics import Harmonics

DIRECTION = ("ra", "dec", "psi")
INTEGRATED = ("geocent_time", "phase", "luminosity_distance")


class SampledSpace:
    """The binary's own parameters, or else `everything`, and after them the spline nodes, as standard normal scores."""

    def __init__(self, problem: Problem, harmonics: Harmonics, everything: bool = False) -> None:
        summed = {*DIRECTION, *INTEGRATED, *PLACEMENT, *(INCLINATIONS if harmonics.quadrupole else ())}
        names = problem.priors.keys() - (set() if everything else summed)
        self.cube = Cube(problem.priors, names, problem.network, problem.analysis.cosmology, never_empty=True)
        self.splines = problem.exact.splines

    def scores(self, unit: Real) -> Real:
        """The cube's points, with every spline at its prior mean."""
        return np.hstack([normal_scores(unit), np.zeros((len(unit), len(self.splines.names)))])

    def binaries(self, unit: Real) -> Columns:
        return self(self.scores(unit))[0]

    def allows(self, unit: Real) -> NDArray[np.bool_]:
        return np.isfinite(self.cube(unit)[1])

    @property
    def holds_inclination(self) -> bool:
        return any(name in self.cube.names for name in INCLINATIONS)

    def mirrored(self, unit: Real) -> Real:
        """Each binary's mirror image in its orbital plane, which differs only in the sign of the cross polarisation."""
        images = unit.copy()
        for axis, name in enumerate(self.cube.names):
            if name in INCLINATIONS:
                images[:, axis] = 1 - unit[:, axis]
            elif name == "phi_jl":
                images[:, axis] = (unit[:, axis] + 0.5) % 1
        return images

    def turned(self, unit: Real, rng: np.random.Generator) -> Real:
        """Each binary with its inclination and azimuths drawn again."""
        angles = [name in (*INCLINATIONS, *AZIMUTHS) for name in self.cube.names]
        return np.where(angles, rng.random(unit.shape), unit)

    def __call__(self, scores: Real) -> tuple[Columns, Real]:
        """Parameters, and the log of the prior's density over the standard normal's."""
        columns, log_prior = self.cube(ndtr(scores[:, : len(self.cube)]))
        return columns | self.splines.from_normal(scores[:, len(self.cube) :]), log_prior
