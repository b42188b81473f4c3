"""Runs the fast likelihood, and keeps its sum over the sky fit for use."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from chirpcheck.infer.fast.marginal import Evaluation, FastLikelihood
from chirpcheck.infer.fast.pool import Pool, Reframed
from chirpcheck.infer.fast.regions import Region
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.sampling.blend import Blend
from chirpcheck.infer.sampling.importance import WIDER, Batch
from chirpcheck.infer.sampling.proposal import Drawable, Reweighable
from chirpcheck.numerics.arrays import Columns, Real, take
from chirpcheck.numerics.weights import flattened

WANTED_POINTS, NEEDED_POINTS = 60, 18
"""Effective points in a typical binary's sum. Past AMPLE_POINTS more binaries help more than more points, so the sum
then grows only until it has those needed."""
FEWEST_POINTS, AMPLE_POINTS, MOST_POINTS = 64, 400, 4096
MUCH_WIDER = 0.35
"""Part of the proposal aims at this power of the likelihood, to keep faint modes of the sky in sight."""
KEPT_SHARE = 0.25
SKY_SAMPLES = 600
"""Effective samples to which the proposal over the sky is fitted."""


class InaudibleError(RuntimeError):
    """No sky point brings a signal to the detectors within the region's times."""


class Integrator:
    """Learns the proposal over the sky, and the points that each sum needs.

    Its batches hold every parameter, the fast `log_likelihood`, the sum's `effective_points`, and `point`, which names
    the extrinsic point.
    """

    def __init__(self, space: SampledSpace, region: Region, likelihood: FastLikelihood) -> None:
        self.space, self.region, self.likelihood, self.rng = space, region, likelihood, likelihood.problem.rng
        self.sky: Reweighable = likelihood.space.prior
        self.points = FEWEST_POINTS
        self.calls = 0
        self._points_drawn = 0
        self.kept_skies: list[Reweighable] = []
        """These have a share of every pool, whatever `sky` learns or forgets."""

    @property
    def proposal(self) -> Reweighable:
        if not (kept := self.kept_skies):
            return self.sky
        return Blend([self.sky, *kept], np.r_[1 - KEPT_SHARE, np.full(len(kept), KEPT_SHARE / len(kept))])

    def new_pool(self, binaries: int) -> Pool:
        size = min(max(12 * binaries, 8192, 8 * self.points), binaries * self.points)
        return self.likelihood.pool(self.proposal, size)

    def keep_sky_of(self, fits: Columns, start: Reweighable | None = None, frame: int | None = None) -> None:
        """Learn one more of the `kept_skies`, with polarisation in the `frame` of the lead or of another detector."""
        own = self.likelihood
        learner = Integrator(self.space, self.region, own if frame is None else own.in_frame_of(frame))
        with suppress(InaudibleError):
            learner.learn_sky(fits, NEEDED_POINTS, start)
            sky = learner.sky if frame is None else Reframed(learner.sky, learner.likelihood.space, own.space)
            self.kept_skies.append(sky)
        self.calls += learner.calls

    def survey_sky(self, fits: Columns) -> None:
        """Learn it afresh from several starts, since a proposal that is only ever refitted never regains a lost mode.

        The thinnest modes are edge-on, with a polarisation that one detector cannot hear. They are flat in its frame.
        """
        space, grid = self.likelihood.space, self.likelihood.filters.grid
        for start in (space.prior, space.prior, space.edge_on(unheard=False)):
            self.keep_sky_of(fits, start)
        for detector in sorted(set(range(len(grid.bounds))) - {grid.lead}):
            self.keep_sky_of(fits, space.edge_on(unheard=True), detector)

    def near(self, samples: Columns) -> Reweighable:
        """A start for learning, of which half lies at these samples' places in the sky."""
        space = self.likelihood.space
        shifts = np.concatenate(self.likelihood.filters.map(lambda block: block.psi_shifts, samples))
        scores = space.scores(samples | {"psi": samples["psi"] - shifts}, self.rng.standard_normal(len(shifts)))
        return Blend([space.prior, space.fitted(scores, np.ones(len(scores)))], np.full(2, 0.5))

    def learn_sky(self, fits: Columns, wanted_points: float, start: Reweighable | None = None) -> None:
        """Approach the sky posterior of these binaries in tempered steps, from the prior or another `start`."""
        self.sky = start or self.likelihood.space.prior
        count, points = len(next(iter(fits.values()))), 1024
        for _ in range(12):
            evaluation = self.likelihood(fits, self.likelihood.pool(self.sky, count * points), points, np.inf)
            self.calls += count
            sums = evaluation.sums
            found = np.isfinite(sums.log_marginal)
            if not found.any():
                raise InaudibleError("the prior allows no signal that the detectors could hear")
            log_weights = sums.log_shares[found].astype(float).ravel()
            if self._fit_sky(evaluation.pool, evaluation.pool_indices()[found].ravel(), log_weights):
                break
        self._set_points(min(points * wanted_points / np.median(sums.effective_points[found]) / 1.5, points / 2))

    def log_likelihood(self, unit: Real, pool: Pool) -> Real:
        """For a sampler on the cube, so it holds the prior's density there as well."""
        columns, result = self._binaries(self.space.scores(unit))
        allowed = np.isfinite(result)
        if allowed.any():
            self.calls += int(allowed.sum())
            result[allowed] += self.likelihood(take(columns, allowed), pool, self.points).sums.log_marginal
        return result

    def redraw(self, scores: Real, log_weights: Real) -> Batch:
        """Give extrinsic parameters to samples that already have their weights."""
        return self._complete(scores, self._evaluate(self.space(scores)[0]), log_weights, len(scores))

    def batch(self, proposal: Drawable, size: int, power: float) -> Batch:
        assert power == self.likelihood.power, "the likelihood is built for one power"
        scores, log_weights = proposal.draw(size, self.rng)
        columns, log_prior = self._binaries(scores)
        allowed = np.isfinite(log_prior)
        evaluation = self._evaluate(take(columns, allowed))
        log_weights = (log_weights + log_prior)[allowed] + evaluation.sums.log_marginal
        batch = self._complete(scores[allowed], evaluation, log_weights, size)
        self._adapt(evaluation, log_weights)
        return batch

    def _binaries(self, scores: Real) -> tuple[Columns, Real]:
        columns, log_prior = self.space(scores)
        return columns, np.where(self.region.holds(ndtr(scores[:, : len(self.space.cube)])), log_prior, -np.inf)

    def _evaluate(self, columns: Columns) -> Evaluation:
        count = len(next(iter(columns.values())))
        self.calls += count
        return self.likelihood(columns, self.new_pool(count), self.points)

    def _complete(self, scores: Real, evaluation: Evaluation, log_weights: Real, size: int) -> Batch:
        samples, log_likelihood, own = self.likelihood.draw(evaluation)
        sums = evaluation.sums
        samples |= {"log_likelihood": log_likelihood, "effective_points": sums.effective_points}
        samples["point"] = (self._points_drawn + sums.point).astype(float)
        self._points_drawn += len(evaluation.pool)
        kept = np.isfinite(log_weights + own + sums.log_marginal)
        return Batch(
            size,
            scores[kept],
            take(samples, kept),
            (log_weights + own)[kept],
            sums.log_marginal[kept],
            self.likelihood.power,
        )

    def _adapt(self, evaluation: Evaluation, log_weights: Real) -> None:
        sums = evaluation.sums
        weights, _ = flattened(log_weights, min(100, len(log_weights) / 10))
        rows = np.flatnonzero(weights > 0.02 * weights @ weights)
        log_shares = sums.log_shares[rows]
        shares = np.exp(np.maximum(log_shares, -40)) * (log_shares > -40)  # Subnormal numbers are slow.
        # The variance is least where points are drawn by the root mean square of their shares.
        squares = (shares**2 * weights[rows, None]).ravel()
        usage = np.sqrt(np.bincount(evaluation.pool_indices()[rows].ravel(), squares, len(evaluation.pool)))
        used = np.flatnonzero(usage)
        self._fit_sky(evaluation.pool, used, np.log(usage[used]))
        typical = np.exp(weights[rows] @ np.log(sums.effective_points[rows]) / weights[rows].sum())
        each = self.points / typical
        self._set_points(min(max(min(WANTED_POINTS * each, AMPLE_POINTS), NEEDED_POINTS * each), 2 * self.points))

    def _fit_sky(self, pool: Pool, rows: NDArray[np.int64], log_weights: Real) -> bool:
        """Tells whether the pool was close enough to the posterior to be fitted with no flattening."""
        log_ratios = pool.points.log_ratios[rows]
        (near, power), (far, _) = (
            flattened(log_ratios + heat * (log_weights - log_ratios), SKY_SAMPLES) for heat in (WIDER, MUCH_WIDER)
        )
        self.sky = self.likelihood.space.fitted(pool.scores[rows], 0.85 * near + 0.15 * far)
        return power > 0.7

    def _set_points(self, count: float) -> None:
        self.points = int(np.clip(count, FEWEST_POINTS, MOST_POINTS))
