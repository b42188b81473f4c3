"""A reference that shares no search with a recovery: the prior is cut into slices, whose evidences add up.

Each slice is a prior of its own in geocentric time and chirp mass. SciPy's differential evolution finds its best fit,
from which the nested and importance samplers start. There is no bank, no screening, no region and no guard.
"""

from copy import copy
from itertools import pairwise, product

import numpy as np
from bilby.core.prior import Uniform
from events import Event, priors_of
from scipy.optimize import differential_evolution
from scipy.special import logsumexp

from chirpcheck.infer.fast.integrator import InaudibleError
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.infer.fast.region_run import RegionRun
from chirpcheck.infer.fast.regions import Region
from chirpcheck.infer.fast.search import COVER, Search
from chirpcheck.infer.fast.spaces import SampledSpace
from chirpcheck.infer.fast.triggers import triggers
from chirpcheck.infer.fast.windows import prior_windows
from chirpcheck.infer.method import harmonics_of
from chirpcheck.infer.problem import Problem
from chirpcheck.physics.network import Network

ESS = 150
OUT_OF_REACH = 7.0
"""A slice is left once an upper bound on its log evidence is this far below the sum of the others."""


def best_fit(search: Search) -> tuple[Peak, np.ndarray]:
    """The slice's highest peak, and binaries that are nearly as good. Only the search's filters and metric are used."""
    filters, tried = search.filters, []

    def misfit(points: np.ndarray) -> np.ndarray:
        binaries = search.space.binaries(points.T)
        parts = filters.map(lambda block: triggers(block.series, block.whitener, filters.grid, 10**6), binaries)
        scores, steps = (np.nan_to_num(np.concatenate(part)[:, :, 0]) for part in zip(*parts, strict=True))
        best = np.arange(len(scores)), scores.sum(axis=2).argmax(axis=1)
        tried.append((points.T.copy(), scores[best], filters.origins + filters.step * steps[best]))
        return -scores[best].sum(axis=1)

    draws = search.rng.random((max(200, 4 * len(filters.binning.bins)), len(search.space.cube)))
    differential_evolution(
        misfit,
        [(1e-3, 1 - 1e-3)] * draws.shape[1],
        init=draws[np.argsort(misfit(draws.T))[:30]],
        recombination=0.9,
        atol=1.0,
        tol=0.003,
        maxiter=30,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=search.rng,
    )
    unit, scores, times = map(np.concatenate, zip(*tried, strict=True))
    totals = scores.sum(axis=1)
    top = [totals.argmax()]
    (peak,) = search.climber.as_peaks(unit[top], scores[top], times[top])
    plausible = np.flatnonzero(totals > peak.score - 12 / peak.exploring_power)
    return peak, unit[np.r_[top, search.rng.choice(plausible, COVER - 1)]]


def sliced(event: Event, times: int, masses: int, seed: int) -> dict:
    """The slices' edges, each one's log evidence times its share of the prior, and the flags of those that matter."""
    priors, rng = priors_of(event.analysis), np.random.default_rng(seed)
    network = Network(event.exact.sites, event.analysis.segment.trigger_time)
    harmonics = harmonics_of(event.exact.model, event.analysis, priors)
    time, mass = priors["geocent_time"], priors["chirp_mass"]
    edges = {
        "geocent_time": np.linspace(time.minimum, time.maximum, times + 1),
        "chirp_mass": np.geomspace(mass.minimum, mass.maximum, masses + 1),
    }
    found = []
    for ends in product(*map(pairwise, edges.values())):
        part = copy(priors)
        part.update({name: Uniform(*pair, name=name) for name, pair in zip(edges, ends, strict=True)})
        problem = Problem(event.exact, part, network, rng)
        search = Search(problem, SampledSpace(problem, harmonics), harmonics, event.observation)
        found.append((search, *best_fit(search), sum(np.log(part[name].width / priors[name].width) for name in edges)))
    logs, flags = np.full(len(found), -np.inf), {}
    for index in np.argsort([-peak.score for _, peak, _, _ in found]):
        search, peak, fits, log_share = found[index]
        floor = logsumexp(logs) - OUT_OF_REACH - log_share
        if 1.03 * peak.score < floor + 3:  # Phase and time alone take more than 3 from any peak.
            continue
        run = RegionRun(search, Region.whole(fits.shape[1], prior_windows(search.problem)), [peak], fits)
        try:
            if run.explore(floor):
                solution = run.solve(ESS)
                logs[index] = solution.log_evidence + log_share
                flags[index] = solution.doubts + ["it has too few samples"] * (solution.ess < ESS / 2)
        except InaudibleError:
            continue
    return {
        "edges": [values.tolist() for values in edges.values()],
        "log_evidences": logs.tolist(),
        "flags": [flag for index, own in flags.items() for flag in own if logs[index] > logs.max() - 3],
    }
