"""Importance proposals fitted to weighted samples.

They live in probit coordinates, where the uniform cube is a standard normal, so that a parameter which the data leave
alone costs no efficiency.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from chirpcheck.infer.sampling.mixture import Mixture, log_normal
from chirpcheck.numerics.arrays import Real
from chirpcheck.numerics.weights import effective_size

NARROW = 0.5
"""A coordinate with a smaller standard deviation is measured, and may lie on a curved ridge."""


class Drawable(ABC):
    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> tuple[Real, Real]:
        """Points, and the log of the standard normal's density over theirs. They stand for `count` draws."""


class Reweighable(Drawable):
    @abstractmethod
    def log_ratios(self, points: Real) -> Real:
        """What `draw` would have given with these points."""


@dataclass(frozen=True)
class Ridge:
    """One coordinate as a polynomial in wider ones. Subtracting it straightens a degeneracy and keeps volumes."""

    target: int
    sources: list[int]
    centres: Real
    scales: Real
    coefficients: Real

    @classmethod
    def fit(cls, points: Real, weights: Real, target: int, sources: list[int]) -> Self | None:
        """None unless the curve fits clearly better than a plane."""
        unit, size = ndtr(points[:, sources]), effective_size(weights)
        centres = weights @ unit
        scales = np.sqrt(weights @ (unit - centres) ** 2) + 1e-12
        terms = _cubic_terms((unit - centres) / scales)
        if size < 3 * terms.shape[1]:
            return None
        values = points[:, target] - weights @ points[:, target]
        misfits = []
        for design in (_with_constant(points[:, sources]), terms):
            coefficients = _regress(design, values, weights)
            misfits.append(weights @ (values - design @ coefficients) ** 2 / (1 - design.shape[1] / size) ** 2)
        return cls(target, sources, centres, scales, coefficients) if misfits[1] < 0.8 * misfits[0] else None

    def __call__(self, points: Real) -> Real:
        return np.asarray(
            _cubic_terms((ndtr(points[:, self.sources]) - self.centres) / self.scales) @ self.coefficients
        )


def _cubic_terms(values: Real) -> Real:
    """Every product of two, and each cube. They level off far outside the samples, where nothing holds the fit."""
    values = 12 * np.tanh(values / 12)
    extended = _with_constant(values)
    first, second = np.triu_indices(extended.shape[1])
    return np.hstack([extended[:, first] * extended[:, second], values**3])


def _ridges(points: Real, weights: Real) -> tuple[Ridge, ...]:
    spreads = np.sqrt(weights @ (points - weights @ points) ** 2)
    order = np.argsort(-spreads).tolist()
    ridges = (
        Ridge.fit(points, weights, target, order[:rank])
        for rank, target in enumerate(order)
        if rank and spreads[target] < NARROW
    )
    return tuple(ridge for ridge in ridges if ridge is not None)


@dataclass(frozen=True)
class Proposal(Reweighable):
    """A mixture for the leading coordinates. The rest, nearly Gaussian, are a linear function of them plus noise."""

    mixture: Mixture
    ridges: tuple[Ridge, ...]
    cuts: dict[int, float]
    """Where each periodic coordinate is cut open, in the unit cube: opposite its samples."""
    slopes: Real
    root: Real

    @classmethod
    def prior(cls, dimensions: int) -> Self:
        return cls(Mixture.standard(dimensions), (), {}, np.zeros((dimensions + 1, 0)), np.eye(0))

    @classmethod
    def fit(
        cls,
        points: Real,
        weights: Real,
        mixed: int,
        samples_per_parameter: float,
        rng: np.random.Generator,
        *,
        straighten: bool = False,
        periodic: Sequence[int] = (),
        most_components: int = 24,
    ) -> Self:
        size, weights = effective_size(weights), weights / weights.sum()
        cuts = {
            axis: np.angle(-weights @ np.exp(2j * np.pi * ndtr(points[:, axis]))) / (2 * np.pi) for axis in periodic
        }
        leading, rest = _rolled(points[:, :mixed], cuts, -1), points[:, mixed:]
        ridges = _ridges(leading, weights) if straighten else ()
        components = int(np.clip(size / samples_per_parameter / ((mixed + 1) * (mixed + 2) / 2), 1, most_components))
        mixture = Mixture.fit(_straightened(leading, ridges), weights, components, rng).defended()
        design = _with_constant(leading)
        slopes = _regress(design, rest, weights)
        misfit = np.sqrt(weights)[:, None] * (rest - design @ slopes)
        # Shrinking toward the prior guards against the narrow directions that a small sample always shows.
        shrink = rest.shape[1] / (size + rest.shape[1])
        covariance = 1.05 * (1 - shrink) * misfit.T @ misfit + shrink * np.eye(rest.shape[1])
        return cls(mixture, ridges, cuts, slopes, np.linalg.cholesky(covariance))

    def scaled(self, factors: Real) -> Self:
        """With each coordinate's spread about its components' centres times its factor."""
        return replace(self, mixture=replace(self.mixture, roots=factors[:, None] * self.mixture.roots))

    def around(self, points: Real) -> Self:
        """One that looks closely at these points, in this one's shape."""
        return replace(self, mixture=self.mixture.around(self._straightened(_rolled(points, self.cuts, -1))))

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Real, Real]:
        points = self.mixture.draw(count, rng)
        log_density = self.mixture.log_density(points)
        for ridge in self.ridges:
            points[:, ridge.target] += ridge(points)
        if len(self.root):
            scores = rng.standard_normal((count, len(self.root)))
            points = np.hstack([points, _with_constant(points) @ self.slopes + scores @ self.root.T])
            log_density += log_normal(scores) - np.log(np.diag(self.root)).sum()
        return _rolled(points, self.cuts, 1), log_normal(points) - log_density

    def log_ratios(self, points: Real) -> Real:
        points = _rolled(points, self.cuts, -1)
        leading, rest = np.hsplit(points, [self.mixture.means.shape[1]])
        scores = np.asarray(np.linalg.solve(self.root, (rest - _with_constant(leading) @ self.slopes).T).T, float)
        log_density = self.mixture.log_density(self._straightened(points)) + log_normal(scores)
        return np.asarray(log_normal(points) - log_density + np.log(np.diag(self.root)).sum())

    def _straightened(self, rolled: Real) -> Real:
        return _straightened(rolled[:, : self.mixture.means.shape[1]], self.ridges)


def _straightened(points: Real, ridges: Sequence[Ridge]) -> Real:
    straight = points.copy()
    for ridge in ridges:
        straight[:, ridge.target] -= ridge(points)
    return straight


def _rolled(points: Real, cuts: dict[int, float], sign: int) -> Real:
    """A roll of the cube keeps it uniform, and so keeps the standard normal."""
    result = points.copy()
    for axis, cut in cuts.items():
        result[:, axis] = ndtri(np.clip((ndtr(points[:, axis]) + sign * cut) % 1, 1e-15, 1 - 1e-15))
    return result


def _with_constant(points: Real) -> Real:
    return np.column_stack([np.ones(len(points)), points])


def _regress(design: Real, values: Real, weights: Real) -> Real:
    weighted = design.T * weights
    return np.asarray(np.linalg.lstsq(weighted @ design, weighted @ values, rcond=1e-12)[0])
