"""The stand-in's recovery of the same data. It only says where to look first."""

from dataclasses import dataclass, replace

import numpy as np

from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.fast.path import FastPath
from chirpcheck.infer.fast.region_run import BINNING_ERROR, RegionRun
from chirpcheck.infer.fast.search import COVER
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.infer.problem import Problem
from chirpcheck.infer.sampling.cube import Cube, normal_scores
from chirpcheck.infer.sampling.importance import WIDER, Draws
from chirpcheck.infer.whole.stand_in import StandIn, priors_for
from chirpcheck.numerics.arrays import Columns, Real, concatenate, take
from chirpcheck.numerics.weights import normalised, resample
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.waveforms.model import WaveformModel

CHECKED = 50
"""Effective samples that the stand-in reweights to its own exact likelihood."""
SAMPLES_A_DIMENSION, MOST_DRAWS = 250, 7
"""Effective samples of the leading mode, and the draws allowed for each."""
EVENNESS = 0.3
"""Modes share the draws by this power of their evidence, which is only the stand-in's."""
SKY_POINTS = 3000


@dataclass(frozen=True)
class Mode:
    """One region's samples, widened."""

    share: float
    samples: Columns
    weights: Real
    run: RegionRun
    own_scores: Real

    def scores(self, cube: Cube, rng: np.random.Generator) -> Real:
        """In another cube, and then the spline nodes. What the stand-in lacks is drawn from the prior."""
        own = self.run.space.cube.names
        columns = dict(zip(own, self.own_scores.T, strict=False))
        for name in cube.names:
            if name not in own:
                known = name in self.samples
                unit = cube.priors[name].cdf(self.samples[name]) if known else rng.random(len(self.weights))
                columns[name] = normal_scores(unit)
        return np.column_stack([*(columns[name] for name in cube.names), self.own_scores[:, len(own) :]])

    def sky_scores(self, cube: Cube, rng: np.random.Generator) -> Real:
        integrator = self.run.integrator
        scores, _ = integrator.sky.draw(int(self.share * SKY_POINTS) + 1, rng)
        return scores[:, [integrator.likelihood.space.cube.names.index(name) for name in cube.names]]


class Guide:
    """The stand-in's likelihood is tempered to this `power`."""

    def __init__(self, problem: Problem, stand_in: StandIn, power: float = 1.0) -> None:
        self.problem, self.harmonics = _stand_in_problem(problem, stand_in.model, power), stand_in.harmonics
        self.path = FastPath(self.problem, replace(self.harmonics, recall=problem.exact.checkpoint.recall))
        solution = self.path.solve()
        self.calls, self.log_evidence = solution.likelihood_calls, solution.log_evidence
        self.best = take(solution.samples, [solution.samples["log_likelihood"].argmax()])
        self.snr = float(np.sqrt(2 * max(self.best["log_likelihood"][0], 0)))
        self.fit = self.problem.exact.measure(np.copy, self.best)[0]
        runs = list(self.path.runs.values())
        shares = normalised(EVENNESS * np.array([run.rough.low for run in runs]))
        self.modes = [_mode(run, float(share)) for run, share in zip(runs, shares, strict=True)]
        covers = [take(mode.samples, resample(mode.weights, COVER, problem.rng)) for mode in self.modes]
        cover = waveform_parameters(concatenate(covers), problem.analysis.cosmology)
        tolerance = BINNING_ERROR / max(self.snr, 8)
        self.binning = Binning(self.harmonics, self.problem.exact.observation, cover, tolerance)

    @property
    def leading(self) -> Mode:
        return max(self.modes, key=lambda mode: mode.share)


def _stand_in_problem(problem: Problem, quick: WaveformModel, power: float) -> Problem:
    exact, settings = problem.exact, problem.analysis.recover
    sampler = settings.sampler.model_copy(update={"ess": CHECKED})
    settings = settings.model_copy(update={"waveform": (quick.settings,), "sampler": sampler})
    analysis = problem.analysis.model_copy(update={"recover": settings})
    observation = replace(exact.observation, psd=exact.observation.psd / power)
    likelihood = ExactLikelihood(observation, analysis, quick.inputs, 0, exact.cores, exact.checkpoint)
    likelihood.model = quick
    return replace(problem, exact=likelihood, priors=priors_for(quick, problem.priors))


def _mode(run: RegionRun, share: float) -> Mode:
    sampler, draws = run.sampler, Draws()
    wanted = max(share, 0.2) * SAMPLES_A_DIMENSION * (len(run.space.cube) + 1)
    sampler.fill(draws, wanted, sampler.drawn + int(MOST_DRAWS * wanted))
    batches = sampler.recent
    weights = np.concatenate([batch.training_weights(WIDER) for batch in batches])
    samples, scores = concatenate([batch.samples for batch in batches]), np.vstack([batch.scores for batch in batches])
    return Mode(share, samples, weights / weights.sum(), run, scores)
