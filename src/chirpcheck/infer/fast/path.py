"""The fast path: the fast likelihood proposes, and the exact likelihood decides.

A search finds the signal, a nested sampler explores the sampled parameters, an importance sampler that starts from its
samples draws as many as are wanted, and the exact check reweights them.
"""

from dataclasses import replace

import numpy as np

from chirpcheck.artifacts.observation import Observation
from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.fast.exact_check import Checked, ExactCheck
from chirpcheck.infer.fast.filters import Filters
from chirpcheck.infer.fast.integrator import Integrator
from chirpcheck.infer.fast.marginal import FastLikelihood
from chirpcheck.infer.fast.search import COVER, search
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.problem import Problem, Solution
from chirpcheck.infer.sampling.importance import Batch, Draws, ImportanceSampler, Style
from chirpcheck.infer.sampling.nested import IMPOSSIBLE, Effort, Nested, Target, sample
from chirpcheck.infer.sampling.zoom import Zoom
from chirpcheck.numerics.arrays import Columns, Real, take
from chirpcheck.numerics.weights import flattened, normalised, resample, significant
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.priors import support
from chirpcheck.physics.waveforms.harmonics import Harmonics

EXPLORING_SNR, POWER_STEP = 16.0, 1.8
"""A louder signal's likelihood is tempered to this SNR for exploration. The inverse temperature then grows in steps."""
EXPLORING_POINTS = 10
"""Effective points in each sum while the nested sampler explores."""
EXPLORING_ERROR, BINNING_ERROR = 0.4, 0.1
"""The norm of what binning may get wrong of the whitened signal. The exact efficiency loses its square."""
GOOD_EFFICIENCY, POOR_EFFICIENCY = 0.5, 0.2
STARVED_POINTS = 10
ATTEMPTS = 3
SPARE = 1.6
"""Spare fast samples make the thinned weights even, which saves exact calls."""
TIME_MARGIN = 0.02
"""Seconds on each side of the explored posterior that stay in the time integral."""
MOST_DRAWS, MOST_CHECKS = 150, 8
"""Fast and exact calls for each effective sample wanted."""
PILOT = 100
"""Effective samples that are checked first, so that a poor fast likelihood is noticed cheaply."""


class FastPath:
    def __init__(self, problem: Problem, harmonics: Harmonics) -> None:
        self.problem, self.harmonics, self.rng = problem, harmonics, problem.rng
        self.settings = problem.analysis.recover
        self.space = SampledSpace(problem, harmonics)
        observation = problem.exact.noise.gaussian_stand_in()
        self.found = search(problem, self.space, harmonics, observation)
        self.snr = max(float(np.linalg.norm(self.found.snrs)), 8.0)
        self.window = support(problem.priors["geocent_time"])
        power = min((EXPLORING_SNR / self.snr) ** 2, 1.0) if self.settings.refine else 1.0
        self.integrator = Integrator(
            self.space, self._likelihood(observation, self.found.fits, self.window, EXPLORING_ERROR, power)
        )
        self.refinements: list[str] = []

    def solve(self) -> Solution:
        nested, cube = self._explore(), self.space.cube
        points, log_weights = _significant_points(nested.points, nested.log_weights)
        if self.settings.refine and self.space.holds_inclination:
            points, log_weights = _significant_points(*self._with_mirror_images(points, log_weights))
        explored = self.integrator.redraw(self.space.scores(points), log_weights)
        if not self.settings.refine:
            check = ExactCheck(self.problem)
            check.draws.add(explored)
            checked = check.run(1.3 * self.settings.sampler.ess)
            return self._solution(checked, nested.log_evidence, nested.log_evidence_error)
        # The sampler held the splines at their prior mean. From here on they vary, at first as their prior says.
        nodes = explored.scores[:, len(cube) :]
        nodes[:] = self.rng.standard_normal(nodes.shape)
        size = max(1000, 200 * len(cube), 100 * nodes.shape[1])
        sampler = ImportanceSampler(self.integrator.batch, explored, cube, Style(size), self.rng)
        self._anneal(sampler)
        for attempt in range(ATTEMPTS):
            self._focus(sampler.recent[-1], tightness=4.0**-attempt)
            draws, checked = self._converge(sampler, may_give_up=attempt < ATTEMPTS - 1)
            if checked.exact_efficiency >= GOOD_EFFICIENCY or attempt == ATTEMPTS - 1:
                break
            self.refinements.append(f"rebuilt the binning at an exact efficiency of {checked.exact_efficiency:.2f}")
        return self._solution(checked, draws.log_evidence, checked.ess**-0.5)

    def _likelihood(
        self, observation: Observation, cover: Columns, window: tuple[float, float], error: float, power: float
    ) -> FastLikelihood:
        source, scale = waveform_parameters(cover, self.problem.analysis.cosmology), np.sqrt(power)
        observation = replace(observation, psd=observation.psd / power)
        binning = Binning(self.harmonics, observation, source, error / (scale * self.snr))
        filters = Filters(self.problem, binning, binning.spectrum(source), window, scale * self.found.snrs)
        return FastLikelihood(filters, scale * self.snr, power)

    def _anneal(self, sampler: ImportanceSampler) -> None:
        """Raise the likelihood's power to within a step of 1, waiting at each step until the proposal has caught up."""
        while (power := POWER_STEP * self.integrator.likelihood.power) < 1:
            self._focus(sampler.recent[-1], power=power)
            for _ in range(4):
                if sampler.draw(power).ess > 15 * len(self.space.cube):
                    break

    def _explore(self) -> Nested:
        integrator, cube = self.integrator, self.space.cube
        integrator.learn_sky(self.found.fits, EXPLORING_POINTS)
        pool = integrator.new_pool(1000)
        if self.settings.refine:
            effort = Effort(max(100, 15 * len(cube)), 2.0, exploring=True)
            zoom = Zoom(self.found.centre, 2 * self.found.spread / np.sqrt(integrator.likelihood.power))
        else:
            effort = Effort(max(100, self.settings.sampler.ess // 3), 0.1, exploring=False)
            zoom = Zoom(self.found.centre, np.ones(len(cube)))

        def log_likelihood(points: Real) -> Real:
            unit, log_jacobians = zoom(points)
            return integrator.log_likelihood(unit, pool) + log_jacobians

        def allowed(points: Real) -> Real:
            return np.isfinite(cube(zoom(points)[0])[1])

        target = Target(len(cube), log_likelihood, allowed if cube.constrained else None)
        nested = sample(target, self.settings.sampler, effort, self.rng)
        return replace(nested, points=zoom(nested.points)[0])

    def _with_mirror_images(self, points: Real, log_weights: Real) -> tuple[Real, Real]:
        """Share each sample's weight with its mirror image, by their likelihoods.

        One detector cannot tell the two apart, so the search picks one by chance. The other needs another place in the
        sky, which the sum has then not learnt, and so exploration can lose it even where it is far the likelier.
        """
        both, integrator = np.vstack([points, self.space.mirrored(points)]), self.integrator
        rows = resample(normalised(log_weights), COVER, self.rng)
        chosen = both[np.r_[rows, len(points) + rows]]
        integrator.learn_sky(self.space(self.space.scores(chosen))[0], EXPLORING_POINTS)
        logs = np.maximum(integrator.log_likelihood(both, integrator.new_pool(len(both))), IMPOSSIBLE).reshape(2, -1)
        return both, (log_weights + logs - np.logaddexp(*logs)).ravel()

    def _focus(self, latest: Batch, tightness: float = 1.0, power: float = 1.0) -> None:
        """Build the likelihood again round the posterior, where fewer nodes and times give more accuracy."""
        samples, weights = latest.samples, flattened(latest.log_weights, 50)[0]
        rows = np.r_[samples["log_likelihood"].argmax(), resample(weights, 2 * COVER, self.rng)]
        cover, exact = take(samples, rows), self.problem.exact
        observation = exact.observation
        if not exact.noise.is_gaussian:
            observation = exact.noise.gaussian_stand_in(
                np.nanmean(list(exact.each_template(cover)), axis=0), 0.95 * tightness**0.2
            )
        times = samples["geocent_time"][significant(weights)]
        window = (max(self.window[0], times.min() - TIME_MARGIN), min(self.window[1], times.max() + TIME_MARGIN))
        self.integrator.likelihood = self._likelihood(observation, cover, window, BINNING_ERROR * tightness, power)

    def _converge(self, sampler: ImportanceSampler, may_give_up: bool) -> tuple[Draws, Checked]:
        wanted, check = self.settings.sampler.ess, ExactCheck(self.problem)
        draws, limit = check.draws, sampler.drawn + MOST_DRAWS * max(wanted, 1000)
        sampler.fill(draws, PILOT, limit)
        checked = check.run(min(wanted, PILOT))
        size = 1.05 * wanted / checked.exact_efficiency
        for _ in range(12):
            if checked.exact_efficiency < (GOOD_EFFICIENCY if may_give_up else POOR_EFFICIENCY / 2):
                break
            size = min(size, MOST_CHECKS * wanted)
            sampler.fill(draws, SPARE * size, limit)
            checked = check.run(size)
            if checked.ess >= wanted or size == MOST_CHECKS * wanted or draws.ess < size:
                break
            size *= 1.02 * wanted / checked.ess
        return draws, checked

    def _solution(self, checked: Checked, log_fast_evidence: float, error: float) -> Solution:
        flags = []
        if checked.exact_efficiency < POOR_EFFICIENCY:
            flags.append(f"the exact check's efficiency is {checked.exact_efficiency:.2f}")
        if checked.effective_points < STARVED_POINTS:
            flags.append(f"the extrinsic sum has {int(checked.effective_points)} effective points")
        return Solution(
            checked.samples,
            checked.weights,
            checked.ess,
            log_fast_evidence + checked.log_mean_correction - self.space.cube.log_allowed,
            error,
            self.found.calls + self.integrator.calls,
            checked.exact_efficiency,
            checked.pareto_k,
            checked.effective_points,
            self.refinements,
            flags,
        )


def _significant_points(points: Real, log_weights: Real) -> tuple[Real, Real]:
    rows = significant(normalised(log_weights))
    return points[rows], log_weights[rows]
