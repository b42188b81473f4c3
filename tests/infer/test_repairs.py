"""Each repair and fallback, brought about by spoiling the step before it."""

from dataclasses import replace

import numpy as np
import pytest

from chirpcheck.infer import general
from chirpcheck.infer.fast import integrator
from chirpcheck.infer.fast.region_run import RegionRun
from chirpcheck.infer.sampling.cube import Cube
from chirpcheck.infer.sampling.importance import Batch, Draws, ImportanceSampler, Style

KNOWN = ("ra", "dec", "psi", "theta_jn", "mass_ratio", "chi_1", "chi_2", "geocent_time")
SMALL = {"ess": 100, "nlive": 50}


def spoil_the_binning(monkeypatch, builds):
    """The fast likelihood of the first so many builds after exploring is told of a PSD that is far too high."""
    likelihood, built = RegionRun._likelihood, []

    def spoilt(self, observation, *rest):
        built.append(1)
        factor = 0.03 if 1 < len(built) <= 1 + builds else 1
        return likelihood(self, replace(observation, psd=observation.psd / factor), *rest)

    monkeypatch.setattr(RegionRun, "_likelihood", spoilt)


@pytest.mark.parametrize(
    ("builds", "method", "expected"),
    [
        (1, "auto", ("ok", "fast", "rebuilt the binning")),
        (3, "auto", ("ok", "general", "took the general path")),
        (3, "fast", ("flagged", "fast", "rebuilt the binning")),
    ],
)
def test_a_poor_fast_likelihood_is_rebuilt_then_left(event, monkeypatch, builds, method, expected):
    made = event(known=KNOWN, method=method, sampler=SMALL)
    sound = made.recover().diagnostics
    spoil_the_binning(monkeypatch, builds)
    found = made.recover().diagnostics
    assert (found.status, found.method, found.refinements[-1].partition(" at ")[0]) == expected
    if found.status == "ok":
        assert found.log_bayes_factor == pytest.approx(sound.log_bayes_factor, abs=0.4)
    else:
        assert any("the exact check's efficiency" in flag for flag in found.flags)


@pytest.mark.parametrize(("artefacts", "flags"), [(1, ()), (3, ("exploration kept finding artefacts of the binning",))])
def test_exploration_starts_again_if_it_ends_on_an_artefact(event, monkeypatch, artefacts, flags):
    explored, runs = RegionRun._explored, []

    def aliased(self):
        runs.append(batch := explored(self))
        batch.samples["log_likelihood"] += 50 * (len(runs) <= artefacts)
        return batch

    monkeypatch.setattr(RegionRun, "_explored", aliased)
    assert event(known=KNOWN, sampler=SMALL).recover().diagnostics.flags[:1] == flags
    assert len(runs) == min(artefacts + 1, 3)


def test_nested_runs_are_pooled_where_the_general_proposal_fails(event, monkeypatch):
    made = event(known=KNOWN, method="general", sampler={"ess": 250, "nlive": 50})
    monkeypatch.setattr(general.GeneralPath, "_importance", lambda self, nested: None)
    found = made.recover().diagnostics
    assert (found.status, found.explored_by, found.drawn_by) == ("ok", "nessai", "nessai")
    assert found.refinements[0].startswith("pooled")
    fast = event(known=KNOWN).recover().diagnostics
    assert (fast.explored_by, fast.drawn_by) == ("nessai", "importance")
    assert found.log_bayes_factor == pytest.approx(fast.log_bayes_factor, abs=3 * found.log_bayes_factor_error)


def test_a_starved_sum_grows_and_is_flagged_if_it_may_not(event, monkeypatch):
    monkeypatch.setattr(integrator, "FEWEST_POINTS", 4)
    assert event(sampler=SMALL).recover().diagnostics.effective_points > 10
    monkeypatch.setattr(integrator, "MOST_POINTS", 4)
    assert "the extrinsic sum has" in event(sampler=SMALL).recover().diagnostics.flags[0]


def test_hopeless_drawing_stops_long_before_its_limit(event):
    problem, rng = event(known=KNOWN).problem(), np.random.default_rng(0)

    def evaluate(proposal, size, power):
        return Batch(size, proposal.draw(size, rng)[0], {}, 10 * rng.standard_normal(size), np.zeros(size))

    cube = Cube(problem.priors, ["chirp_mass"], problem.network, "Planck15")
    first = Batch(100, rng.standard_normal((100, 1)), {}, np.zeros(100), np.zeros(100))
    sampler = ImportanceSampler(evaluate, first, cube, Style(1000), rng)
    sampler.fill(Draws(), 1000, 150_000)
    assert sampler.drawn < 25_000


@pytest.mark.parametrize("free", [(), ("luminosity_distance",)])
def test_a_prior_that_leaves_nothing_to_sample_is_answered_at_once(event, free):
    made = event(known={*KNOWN, "chirp_mass", "phase", "luminosity_distance"} - set(free))
    posterior, prior = made.recover(), made.priors["luminosity_distance"]
    distances = np.linspace(500, 3000, 500) if free else np.array([made.truth["luminosity_distance"]])
    ratios = made.truth["luminosity_distance"] / distances
    likelihoods = np.exp(20**2 * (ratios - ratios**2 / 2))
    expected = np.trapezoid(likelihoods * prior.prob(distances), distances) if free else likelihoods[0]
    assert (posterior.diagnostics.status, posterior.diagnostics.sampled) == ("ok", free)
    assert posterior.diagnostics.log_bayes_factor == pytest.approx(np.log(expected), abs=0.02)
