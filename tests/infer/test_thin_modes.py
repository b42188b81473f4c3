"""Modes that are thin in sky and orientation, where a glitch asks for odd ratios of the detectors' amplitudes."""

import importlib

import numpy as np
import pytest
from scipy.special import logsumexp

from chirpcheck.infer.fast.path import FastPath
from chirpcheck.infer.fast.pool import PoolSpace, Reframed
from chirpcheck.infer.method import harmonics_of
from chirpcheck.infer.problem import Problem
from chirpcheck.infer.sampling.blend import Blend
from chirpcheck.numerics.weights import normalised, resample
from chirpcheck.physics.network import Network


@pytest.fixture
def tortured(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "benchmarks")
    return lambda seed, number: importlib.import_module("torture").random_case("aligned", seed, number).event


@pytest.mark.parametrize(
    ("waveform", "changes"),
    [
        ("IMRPhenomXAS", {}),
        ("IMRPhenomXHM", {}),
        ("IMRPhenomXAS", {"known": ["phase"]}),
        ("IMRPhenomXAS", {"known": ["ra", "dec"]}),
        ("IMRPhenomXAS", {"prior": {"psi": "Uniform(0.5, 2)", "dec": "Uniform(-1.5, 0)"}}),
    ],
)
def test_a_proposal_means_the_same_in_another_detectors_frame(event, waveform, changes):
    filters = event(waveform, detectors=("H1", "L1", "V1"), **changes).fast_path().search.filters
    rng = np.random.default_rng(0)
    first, third = PoolSpace(filters, 0), PoolSpace(filters, 2)
    proposal = third.prior.scaled(np.full(len(third.cube) + 1, 0.8))
    scores, _ = proposal.draw(500, rng)
    assert third.scores(third(scores), scores[:, -1]) == pytest.approx(scores, abs=1e-3)
    ours, theirs = first(first.adopted(scores, third)), third(scores)
    assert np.sin(4 * ours["psi"]) == pytest.approx(np.sin(4 * theirs["psi"]), abs=1e-3)
    reframed = Reframed(proposal, third, first)
    points, log_ratios = reframed.draw(100_000, rng)
    assert reframed.log_ratios(points[:500]) == pytest.approx(log_ratios[:500], abs=0.01)
    assert np.average(points**2, axis=0, weights=np.exp(log_ratios)) == pytest.approx(1, abs=0.1)


def test_an_edge_on_mode_near_a_null_gets_the_weight_that_plain_draws_from_the_prior_give_it(tortured):
    """It holds 40% of the evidence, in a millionth of the prior on sky and orientation."""
    made, events = tortured(11, 525), importlib.import_module("events")
    priors, rng = events.priors_of(made.analysis), np.random.default_rng(0)
    problem = Problem(made.exact, priors, Network(made.exact.sites, events.TRIGGER), rng)
    path = FastPath(problem, harmonics_of(made.exact.model, made.analysis, priors))
    path.solve()
    run = max(path.runs.values(), key=lambda run: run.rough.low)
    likelihood, batch = run.integrator.likelihood, run.sampler.recent[-1]
    binaries = run.space(batch.scores[resample(normalised(batch.log_weights), 4, rng)])[0]

    def log_mean(proposal, pools):
        sums = [likelihood(binaries, likelihood.pool(proposal, 200_000), 50_000).sums for _ in range(pools)]
        return logsumexp([each.log_marginal for each in sums], axis=0) - np.log(pools)

    # Half of the draws are nearly edge-on, which knows nothing of this event and spares nine tenths of the time.
    plain = Blend([likelihood.space.prior, likelihood.space.edge_on(unheard=False)], np.full(2, 0.5))
    assert np.mean(log_mean(run.integrator.proposal, 1) - log_mean(plain, 30)) == pytest.approx(0, abs=0.12)


@pytest.mark.parametrize(
    ("seed", "number", "expected"),
    [
        (2, 117, 271.48),
        (11, 427, 133.6),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (2, 138, 144.55),
                (11, 318, 1737.0),
                (11, 858, 1626.75),
                (11, 904, 391.6),
                (12, 162, 1097.5),
            ]
        ),
    ],
)
def test_a_needle_is_found_and_weighed(tortured, seed, number, expected):
    """Case 117's is 26 above the broad mode, and case 427's lies against the end of the prior on time."""
    found = tortured(seed, number).recover(2).diagnostics
    assert (found.status, found.log_bayes_factor) == ("ok", pytest.approx(expected, abs=0.3))


@pytest.mark.slow
def test_a_rugged_fit_to_the_edge_of_a_glitch_is_right_or_flagged(tortured):
    found = tortured(2, 131).recover(2).diagnostics
    assert found.status == "flagged" or found.log_bayes_factor == pytest.approx(94.56, abs=0.5)
