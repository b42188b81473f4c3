"""RESIDUAL's comparison of the truth's likelihood with the best sample's."""

from dataclasses import replace

import numpy as np
import pytest

from chirpcheck.assess.measure.missed_mode import allowance, checked_against_truth, log_volume
from chirpcheck.assess.measure.prior import Model


def checked(made, posterior):
    index = posterior.samples["log_likelihood"].argmax()
    best = {name: values[index] for name, values in posterior.samples.items()}
    truth = made.truth | {"log_likelihood": made.exact.log_likelihood_ratio(made.truth)}
    return checked_against_truth(posterior.diagnostics, truth, best, made.exact, Model.of(made.analysis, made.inputs))


def test_a_posterior_that_lacks_the_truths_mode_is_flagged(event):
    made = event()
    right, wrong = made.recover(), event(prior={"chirp_mass": "Uniform(33, 40)"}).recover()
    assert checked(made, right) == right.diagnostics
    without_evidence = wrong.diagnostics.model_copy(update={"log_bayes_factor": None})
    for posterior in (wrong, replace(wrong, diagnostics=without_evidence)):
        found = checked(made, posterior)
        assert (found.status, found.missed_mode) == ("flagged", True)
        assert found.flags[-1].startswith("the sampler missed a mode")


def test_a_high_mode_that_is_too_narrow_to_matter_is_no_fault(event):
    prior = {"chirp_mass": "Uniform(6, 60)", "luminosity_distance": "PowerLaw(2, 50, 30000)"}
    made = event(snr=5.5, truth={"chirp_mass": 7}, prior=prior, segment={"duration": 16})
    silent = replace(made, observation=replace(made.observation, strain=0 * made.observation.strain)).recover()
    assert 5.5**2 / 2 - silent.samples["log_likelihood"].max() > allowance(11, 300)
    assert not checked(made, silent).missed_mode


def test_the_fisher_volume_gives_the_evidence(event):
    made = event(snr=40, known=("ra", "dec", "psi", "theta_jn", "mass_ratio", "chi_2"))
    volume = log_volume(made.truth, made.exact, Model.of(made.analysis, made.inputs))
    twins = np.log(2)  # Half a turn of phase changes nothing.
    assert 40**2 / 2 + volume + twins == pytest.approx(made.recover().diagnostics.log_bayes_factor, abs=0.5)


@pytest.mark.parametrize(("dimensions", "ess"), [(1, 50), (11, 50), (45, 1000)])
def test_chance_alone_stays_within_the_allowance(dimensions, ess):
    nearest = np.random.default_rng(0).chisquare(dimensions, (2000, ess)).min(axis=1) / 2
    assert 2.5 < allowance(dimensions, ess) - nearest.max() < 5
