"""The nested sampler's run over one region, on the integrator's tempered likelihood."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from chirpcheck.infer.fast.integrator import WANTED_POINTS, Integrator
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.infer.fast.search import COVER
from chirpcheck.infer.likelihood.sparse import gaussian_log_ratio
from chirpcheck.infer.sampling.importance import Batch
from chirpcheck.infer.sampling.nested import IMPOSSIBLE, Effort, Nested, Target, sample
from chirpcheck.infer.sampling.zoom import Zoom
from chirpcheck.numerics.arrays import Columns, Complex, Real, take
from chirpcheck.numerics.weights import normalised, resample, significant

EXPLORING_POINTS = 10
"""Effective points in each sum."""
ALIASED = 8.0
"""An error of the log likelihood that could draw the nested sampler away from the signal."""


def explore(integrator: Integrator, best: Peak, fits: Columns) -> tuple[Nested, Batch]:
    """The run, and its samples with every parameter. `fits` are binaries round the `best` peak."""
    space, refine = integrator.space, integrator.likelihood.problem.analysis.recover.refine
    integrator.learn_sky(fits, EXPLORING_POINTS)
    nested = _sample(integrator, best)
    points, log_weights = _significant(nested.points, nested.log_weights)
    if refine and space.holds_inclination:
        points, log_weights = _significant(*_with_mirror_images(integrator, points, log_weights))
    if not refine:
        rows = resample(normalised(log_weights), COVER, integrator.rng)
        integrator.learn_sky(space.binaries(points[rows]), WANTED_POINTS)
    log_weights += nested.log_evidence + np.log(len(points)) - logsumexp(log_weights)
    return nested, integrator.redraw(space.scores(points), log_weights)


def artefacts(integrator: Integrator, explored: Batch) -> Columns:
    """Samples that only the binning makes likely. Far from the binaries that it was built for, it can."""
    samples = take(explored.samples, resample(normalised(explored.log_weights), COVER // 2, integrator.rng))
    problem, data = integrator.likelihood.problem, integrator.likelihood.filters.binning.observation
    weights = 4 / (problem.analysis.segment.duration * data.psd)

    def unbinned(templates: Complex) -> float:
        return gaussian_log_ratio(data.strain, weights, templates)

    aliased = samples["log_likelihood"] - problem.exact.measure(unbinned, samples) > ALIASED
    return take(samples, aliased & (aliased.mean() > 0.2))


def _sample(integrator: Integrator, best: Peak) -> Nested:
    space, problem, pool = integrator.space, integrator.likelihood.problem, integrator.new_pool(1000)
    settings, ess, dimensions = problem.analysis.recover, int(problem.ess), len(space.cube)
    effort = Effort(max(100, 15 * dimensions), 2.0) if settings.refine else Effort(max(100, ess // 2), 0.1, 1.5 * ess)
    widths = 3 * np.sqrt(np.diag(best.covariance(integrator.likelihood.power)))
    zoom = Zoom(best.unit, widths, *integrator.region.box)

    def log_likelihood(points: Real) -> Real:
        unit, log_jacobians = zoom(points)
        return integrator.log_likelihood(unit, pool) + log_jacobians

    allowed = (lambda points: space.allows(zoom(points)[0])) if space.cube.constrained else None
    nested = sample(Target(dimensions, log_likelihood, allowed), settings.sampler, effort, integrator.rng)
    return replace(nested, points=zoom(nested.points)[0])


def _with_mirror_images(integrator: Integrator, points: Real, log_weights: Real) -> tuple[Real, Real]:
    """Share each sample's weight with its mirror image, by their likelihoods.

    One detector cannot tell the two apart, so the search picks one by chance. The other needs another place in the
    sky, which the sum has then not learnt, and so exploration can lose it even where it is far the likelier.
    """
    both = np.vstack([points, integrator.space.mirrored(points)])
    rows = resample(normalised(log_weights), COVER, integrator.rng)
    integrator.learn_sky(integrator.space.binaries(both[np.r_[rows, len(points) + rows]]), EXPLORING_POINTS)
    logs = np.maximum(integrator.log_likelihood(both, integrator.new_pool(len(both))), IMPOSSIBLE).reshape(2, -1)
    return both, (log_weights + logs - np.logaddexp(*logs)).ravel()


def _significant(points: Real, log_weights: Real) -> tuple[Real, Real]:
    rows = significant(normalised(log_weights))
    return points[rows], log_weights[rows]
