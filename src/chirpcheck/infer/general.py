"""The general path: a nested sampler on the exact likelihood, for any waveform and any prior."""

import numpy as np
from scipy.special import i0e, logsumexp, ndtri

from chirpcheck.infer.arrays import Columns, Complex, Real, take
from chirpcheck.infer.coordinates import EDGE, Cube
from chirpcheck.infer.harmonics import Harmonics
from chirpcheck.infer.priors import is_joint, is_periodic, wrapped
from chirpcheck.infer.problem import Problem, Solution
from chirpcheck.infer.samplers import Effort, Target, sample
from chirpcheck.infer.weights import effective_size, normalised

MOST_RUNS = 6


class GeneralPath:
    """Phase is integrated in closed form only for a single harmonic in Gaussian noise, where that is exact."""

    def __init__(self, problem: Problem, harmonics: Harmonics | None) -> None:
        self.problem, self.exact, priors = problem, problem.exact, problem.priors
        self.integrates_phase = (
            harmonics is not None
            and harmonics.orders == (2,)
            and self.exact.noise.is_gaussian
            and is_periodic(priors["phase"])
            and not is_joint(priors)
        )
        names = priors.keys() - ({"phase"} if self.integrates_phase else set())
        self.cube = Cube(priors, names, problem.network, problem.analysis.cosmology)

    def solve(self) -> Solution:
        """Independent runs are pooled until there are enough samples."""
        settings, cube = self.problem.analysis.recover, self.cube
        target = Target(
            len(cube) + len(self.exact.splines.names),
            self._log_likelihood,
            (lambda unit: np.isfinite(self._parameters(unit)[1])) if cube.constrained else None,
        )
        effort = Effort(int(np.clip(settings.sampler.ess / 4, 1000, 4000)), 0.1, exploring=False)
        runs = []
        for _ in range(MOST_RUNS if settings.refine else 1):
            runs.append(sample(target, settings.sampler, effort, self.problem.rng))
            weights = np.concatenate([normalised(run.log_weights) for run in runs])
            if effective_size(weights) >= 1.01 * settings.sampler.ess:
                break
        kept = weights > 1e-4 * weights.max()
        samples, _ = self._parameters(np.concatenate([run.points for run in runs])[kept])
        with np.errstate(divide="ignore"):
            log_weights = np.log(weights[kept])
        if self.integrates_phase:
            samples["phase"], log_proposed = self._draw_phases(samples)
        samples["log_likelihood"] = self.exact.log_likelihood_ratios(samples)
        if self.integrates_phase:
            log_weights += samples["log_likelihood"] - log_proposed
        weights = normalised(log_weights)
        return Solution(
            samples,
            weights,
            effective_size(weights),
            float(logsumexp([run.log_evidence for run in runs]) - np.log(len(runs)) - cube.log_allowed),
            float(np.linalg.norm([run.log_evidence_error for run in runs]) / len(runs)),
            self.exact.calls,
            refinements=[f"pooled {len(runs)} runs for enough samples"] if len(runs) > 1 else [],
        )

    def _parameters(self, unit: Real) -> tuple[Columns, Real]:
        columns, log_prior = self.cube(unit[:, : len(self.cube)])
        nodes = self.exact.splines.from_normal(ndtri(np.clip(unit[:, len(self.cube) :], EDGE, 1 - EDGE)))
        return columns | nodes, log_prior

    def _log_likelihood(self, unit: Real) -> Real:
        columns, result = self._parameters(unit)
        allowed = np.isfinite(result)
        if not allowed.any():
            return result
        if self.integrates_phase:
            match, power = self._inner_products(take(columns, allowed))
            result[allowed] += np.log(i0e(np.abs(match))) + np.abs(match) - power / 2
        else:
            result[allowed] += self.exact.log_likelihood_ratios(take(columns, allowed))
        return result

    def _inner_products(self, columns: Columns) -> tuple[Complex, Real]:
        """<d, h> and <h, h> at zero phase."""
        weights = self.exact.noise.whitening**2
        data = self.exact.observation.strain * weights
        each = self.exact.each_template(columns | {"phase": np.zeros_like(columns["ra"])})
        products = np.array([(np.vdot(data, templates), np.vdot(templates, weights * templates)) for templates in each])
        return products[:, 0], products[:, 1].real

    def _draw_phases(self, samples: Columns) -> tuple[Real, Real]:
        """Phases, and the log likelihood that they were drawn by."""
        rng = self.problem.rng
        match, power = self._inner_products(samples)
        miss = rng.vonmises(0, np.abs(match))
        phases = (miss - np.angle(match)) / 2 + np.pi * rng.integers(2, size=len(match))
        return wrapped(phases, self.problem.priors["phase"]), np.abs(match) * np.cos(miss) - power / 2
