"""From one sample to the nearest maximum of the exact likelihood, in every parameter at once."""

from dataclasses import dataclass

import numpy as np

from chirpcheck.infer.fast.regions import Region
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.problem import Problem
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.numerics.descent import Descent, principal_axes
from chirpcheck.physics.parameters import EXTRINSIC, PERIODS
from chirpcheck.physics.priors import free_names, is_periodic, support, wrapped

REACH = 0.005
"""Differences change the signal by this share. Precession angles carry rounding errors of a hundredth of that."""
FACE = 1e-4
"""Points keep this far from the cube's faces, where spins and angles are singular."""
TIME_UNIT, NARROWEST = 0.03, 1e-6
NEARBY, LONGEST = 100, 0.1
"""Draws round a summit, and their greatest spread, since a ridge curves away from its Gaussian."""
SETTLED = 0.02
"""A gain in log likelihood at which climbing ends."""


@dataclass(frozen=True, eq=False)
class Summit:
    unit: Real
    """The binary, in the sampled space's cube."""
    sample: Columns
    log_likelihood: float
    log_volume: float
    precision: Real
    """In the cube, with the extrinsic parameters marginalised."""
    nearby: Columns
    """Draws from its Laplace approximation."""

    @property
    def height(self) -> float:
        """A rough log evidence."""
        return self.log_likelihood + self.log_volume


class Ascent:
    """The coordinates are the sampled space's, and then the changes of the sample's extrinsic parameters."""

    def __init__(
        self, problem: Problem, space: SampledSpace, region: Region, unit: Real, sample: dict[str, float], snr: float
    ) -> None:
        self._problem, self._cube, self._sample, priors = problem, space.cube, sample, problem.priors
        self._names = [name for name in free_names(priors) if name in EXTRINSIC and name not in space.cube.names]
        self._periodic = [name for name in self._names if name in PERIODS and is_periodic(priors[name], PERIODS[name])]
        sizes = {"geocent_time": TIME_UNIT, "luminosity_distance": sample["luminosity_distance"]}
        self._units = np.array([sizes.get(name, 1.0) for name in self._names])
        self._origin = np.array([sample[name] for name in self._names])
        ends = [(-np.inf, np.inf) if name in self._periodic else support(priors[name]) for name in self._names]
        low, high = (np.reshape(ends, (-1, 2)).T - self._origin) / self._units
        first, last = region.box[0] + FACE, region.box[1] - FACE
        start = np.r_[np.clip(unit, first, last), np.zeros_like(low)]
        self._wraps = [axis for axis in space.cube.periodic if last[axis] - first[axis] > 1 - 3 * FACE]
        first[self._wraps], last[self._wraps] = -np.inf, np.inf
        self._ends = np.r_[first, low], np.r_[last, high]
        self.descent = Descent(self._residuals, start, *self._ends, REACH * snr)

    def climb(self, steps: int) -> None:
        for _ in range(steps):
            if self.descent.gain > SETTLED:
                self.descent.step()

    def summit(self) -> Summit:
        jacobian, point, size = self.descent.jacobian(), self.descent.point[None], len(self._cube)
        # Against a face, the likelihood falls off exponentially, and faster than its curvature says.
        curvatures, axes = principal_axes(jacobian @ jacobian.T + np.diag(self.descent.pressure(jacobian) ** 2 / 4))
        precisions, sample = np.minimum(curvatures, NARROWEST**-2) + 2 * np.pi, self._columns(point)[0]
        marginal = np.linalg.inv((axes / precisions @ axes.T)[:size, :size])
        log_volume = self._log_prior_density(sample) - np.log(precisions / (2 * np.pi)).sum() / 2
        log_likelihood = float(self._problem.exact.log_likelihood_ratios(sample)[0])
        moves = self._problem.rng.standard_normal((NEARBY, len(axes))) / np.sqrt(precisions + LONGEST**-2) @ axes.T
        nearby = self._columns(np.clip(point + moves, *self._ends))[0]
        unit = self._unit(point)[0]
        return Summit(unit, sample, log_likelihood, float(log_volume), np.asarray(marginal, float), nearby)

    def _log_prior_density(self, sample: Columns) -> float:
        """In the extrinsic coordinates, averaged over a tenth of a unit each way, since it can vanish on an edge."""
        log_density = 0.0
        for name, unit in zip(self._names, self._units, strict=True):
            low, high = self._problem.priors[name].cdf(sample[name] + unit * np.array([-0.1, 0.1]))
            log_density += np.log(max(high - low, 1e-300) / 0.2)
        return log_density

    def _unit(self, points: Real) -> Real:
        unit = points[:, : len(self._cube)].copy()
        unit[:, self._wraps] %= 1
        return unit

    def _columns(self, points: Real) -> tuple[Columns, Real]:
        columns = {name: np.full(len(points), value) for name, value in self._sample.items()}
        columns |= zip(self._names, (self._origin + self._units * points[:, len(self._cube) :]).T, strict=True)
        columns |= {name: wrapped(columns[name], self._problem.priors[name]) for name in self._periodic}
        binaries, log_prior = self._cube(self._unit(points))
        return columns | binaries, log_prior

    def _residuals(self, points: Real) -> Real:
        exact, (columns, log_prior) = self._problem.exact, self._columns(points)
        residuals = exact.measure(exact.noise.whitened_residual, columns).reshape(len(points), -1)
        return np.where(np.isfinite(log_prior)[:, None], residuals.view(float), np.nan)
