"""The fast path's split of the parameters into those that are sampled and those that are summed over."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from chirpcheck.infer.fast.extrinsic_sum import Points
from chirpcheck.infer.fast.filters import Filters
from chirpcheck.infer.problem import Problem
from chirpcheck.infer.sampling.cube import AZIMUTHS, Cube, normal_scores
from chirpcheck.infer.sampling.proposal import Drawable
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.parameters import INCLINATIONS, PLACEMENT
from chirpcheck.physics.priors import is_periodic
from chirpcheck.physics.waveforms.harmonics import Harmonics, inclination_factors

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


class Pool:
    """Independent points in sky, polarisation and perhaps inclination, from which each binary takes a block.

    Their scores are the cube's, and then that of the arrival time's quantile.
    """

    def __init__(self, filters: Filters, cube: Cube, proposal: Drawable, size: int) -> None:
        problem = filters.problem
        self.scores, log_ratios = proposal.draw(size, problem.rng)
        unit = ndtr(self.scores)
        if _has_twins(filters):
            unit[:, cube.names.index("psi")] += problem.rng.integers(2, size=size)
            unit[:, cube.names.index("psi")] /= 2
        self.columns, _ = cube(unit[:, :-1])
        ra, dec, psi = (self.columns[name] for name in DIRECTION)
        factors = filters.patterns(ra, dec, psi)
        if filters.binning.harmonics.quadrupole:
            cosine = self.columns.get("cos_theta_jn")
            plus, cross = inclination_factors(np.cos(self.columns["theta_jn"]) if cosine is None else cosine)
            factors = factors[..., 0] * plus[:, None, None] + factors[..., 1] * cross[:, None, None]
        flat = np.ascontiguousarray(factors.reshape(*factors.shape[:2], -1), np.complex64)
        self.points = Points(flat, filters.delays(ra, dec), unit[:, -1].copy(), log_ratios)

    def __len__(self) -> int:
        return len(self.scores)


def _has_twins(filters: Filters) -> bool:
    """A quarter turn of psi only flips the sign, which phase undoes. So the proposal learns one twin of two."""
    priors = filters.problem.priors
    single = len(filters.binning.harmonics.orders) == 1
    return single and is_periodic(priors["psi"], np.pi) and not priors["phase"].is_fixed


def pool_scores(filters: Filters, cube: Cube, samples: Columns) -> Real:
    """Those of the points that would give these samples, with any quantile of time."""
    shifts = np.concatenate(filters.map(lambda block: block.psi_shifts, samples))
    quantiles = filters.problem.rng.random(len(shifts))
    unit = np.column_stack([*cube.locate(samples | {"psi": samples["psi"] - shifts}), quantiles])
    if _has_twins(filters):
        unit[:, cube.names.index("psi")] = 2 * unit[:, cube.names.index("psi")] % 1
    return normal_scores(unit)


def pool_cube(filters: Filters) -> Cube:
    problem, names = filters.problem, (*DIRECTION, *(INCLINATIONS if filters.binning.harmonics.quadrupole else ()))
    return Cube(problem.priors, names, problem.network, problem.analysis.cosmology, lead=filters.grid.lead)
