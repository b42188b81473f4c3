"""The points in sky, polarisation and perhaps inclination over which the fast likelihood sums."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from chirpcheck.infer.fast.extrinsic_sum import Points
from chirpcheck.infer.fast.filters import Filters
from chirpcheck.infer.fast.spaces import DIRECTION
from chirpcheck.infer.sampling.cube import Cube, normal_scores
from chirpcheck.infer.sampling.proposal import Drawable, Proposal, Reweighable
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.parameters import INCLINATIONS
from chirpcheck.physics.priors import is_periodic
from chirpcheck.physics.waveforms.harmonics import inclination_factors

THIN = 0.02
"""The spread of a score round the edge-on inclination, or round a detector's null, from which learning may start."""


class PoolSpace:
    """Normal scores of the cube, with polarisation in the frame of detector `lead`, and last of a quantile of time."""

    def __init__(self, filters: Filters, lead: int) -> None:
        problem, harmonics, priors = filters.problem, filters.binning.harmonics, filters.problem.priors
        names = (*DIRECTION, *(INCLINATIONS if harmonics.quadrupole else ()))
        self.cube = Cube(priors, names, problem.network, problem.analysis.cosmology, lead=lead)
        self.prior = Proposal.prior(len(self.cube) + 1)
        # A quarter turn of psi only flips the sign, which phase undoes. So proposals learn one twin of two.
        twinned = len(harmonics.orders) == 1 and is_periodic(priors["psi"], np.pi) and not priors["phase"].is_fixed
        self._twins = np.array([1 + (twinned and name == "psi") for name in self.cube.names], int)
        self._rng = problem.rng

    def __call__(self, scores: Real) -> Columns:
        unit = ndtr(scores[:, :-1])
        for axis in np.flatnonzero(self._twins > 1):
            unit[:, axis] += self._rng.integers(2, size=len(unit))
        return self.cube(unit / self._twins)[0]

    def scores(self, columns: Columns, time_scores: Real) -> Real:
        folded = (unit * twins % 1 for unit, twins in zip(self.cube.locate(columns), self._twins, strict=True))
        return np.column_stack([*map(normal_scores, folded), time_scores])

    def adopted(self, scores: Real, other: "PoolSpace") -> Real:
        """The same points, from a space with another lead."""
        is_psi = [name == "psi" for name in self.cube.names] + [False]
        return np.where(is_psi, self.scores(other(scores), scores[:, -1]), scores)

    def fitted(self, scores: Real, weights: Real) -> Proposal:
        periodic = [axis for axis, name in enumerate(self.cube.names) if name in ("ra", "psi")]
        return Proposal.fit(scores, weights, scores.shape[1], 2.5, self._rng, periodic=periodic)

    def edge_on(self, unheard: bool) -> Proposal:
        """The prior for a linear polarisation, which may be that which the lead cannot hear."""
        thin = np.isin(self.cube.names, INCLINATIONS) | (unheard & (self._twins > 1))
        return self.prior.scaled(np.r_[np.where(thin, THIN, 1), 1])


@dataclass(frozen=True)
class Reframed(Reweighable):
    """A proposal in its `own` space, for use in another. That only shears polarisation, and so keeps the prior."""

    proposal: Reweighable
    own: PoolSpace
    used: PoolSpace

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Real, Real]:
        points, log_ratios = self.proposal.draw(count, rng)
        return self.used.adopted(points, self.own), log_ratios

    def log_ratios(self, points: Real) -> Real:
        return self.proposal.log_ratios(self.own.adopted(points, self.used))


class Pool:
    """Independent points, from which each binary takes a block."""

    def __init__(self, filters: Filters, space: PoolSpace, proposal: Drawable, size: int) -> None:
        self.scores, log_ratios = proposal.draw(size, filters.problem.rng)
        self.columns = space(self.scores)
        ra, dec, psi = (self.columns[name] for name in DIRECTION)
        factors = filters.patterns(ra, dec, psi)
        if filters.binning.harmonics.quadrupole:
            cosine = self.columns.get("cos_theta_jn")
            plus, cross = inclination_factors(np.cos(self.columns["theta_jn"]) if cosine is None else cosine)
            factors = factors[..., 0] * plus[:, None, None] + factors[..., 1] * cross[:, None, None]
        flat = np.ascontiguousarray(factors.reshape(*factors.shape[:2], -1), np.complex64)
        self.points = Points(flat, filters.delays(ra, dec), ndtr(self.scores[:, -1]), log_ratios)

    def __len__(self) -> int:
        return len(self.scores)
