"""Every mode at its evidence: a signal beside a glitch, the guard, and the regions."""

from dataclasses import replace

import numpy as np
import pytest
from bilby.core.prior import ConditionalPriorDict, ConditionalUniform
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from chirpcheck.infer.fast import path, regions
from chirpcheck.infer.fast.peaks import Peak
from chirpcheck.infer.fast.regions import Cutter, Region
from chirpcheck.infer.fast.search import Search
from chirpcheck.infer.method import harmonics_of
from chirpcheck.infer.problem import Solution
from chirpcheck.infer.unvisited import Landmarks

TRUTH = {"chirp_mass": 20, "mass_ratio": 0.7, "chi_1": 0.1, "chi_2": 0, "theta_jn": 0.6}
TIE = 18.65
"""The SNR at which the signal and the blip have like evidences."""


@pytest.fixture
def beside_a_blip(event):
    def make(snr, blip=28, **prior):
        glitch = {"kind": "blip", "detector": "L1", "snr": blip, "offset": 0.07}
        prior = {"chirp_mass": "Uniform(15, 100)", "mass_ratio": "Uniform(0.125, 1)"} | prior
        return event(snr=snr, truth=TRUTH, prior=prior, noise=1, glitches=[glitch])

    return make


def signal_weight(posterior):
    return posterior.samples["weight"][posterior.samples["chirp_mass"] < 25].sum()


def test_a_signal_and_a_glitch_that_nearly_tie_each_get_their_evidence(beside_a_blip):
    snr = TIE
    halves = [
        beside_a_blip(snr, geocent_time=f"Uniform({low}, {high})").recover().diagnostics.log_bayes_factor
        + np.log((high - low) / 0.2)
        for low, high in [(-0.1, 0.03), (0.03, 0.1)]
    ]
    share = np.exp(halves[0] - logsumexp(halves))
    assert 0.05 < share < 0.95
    for seed in range(2):
        posterior = beside_a_blip(snr).recover(seed)
        assert posterior.diagnostics.status == "ok"
        assert posterior.diagnostics.log_bayes_factor == pytest.approx(logsumexp(halves), abs=0.25)
        assert signal_weight(posterior) == pytest.approx(share, abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_signal_is_not_lost_beside_a_glitch_that_is_easier_to_find(beside_a_blip, seed):
    posterior = beside_a_blip(20).recover(seed)
    assert posterior.diagnostics.status == "ok"
    assert signal_weight(posterior) > 0.99


@pytest.fixture
def blind_search(monkeypatch):
    """The first search sees only the glitch."""
    peaks = Search.peaks
    monkeypatch.setattr(Search, "peaks", lambda self: [peak for peak in peaks(self) if peak.times[1] > 0.15])


def test_the_guard_finds_what_the_search_missed(beside_a_blip, blind_search):
    posterior = beside_a_blip(TIE).recover()
    assert posterior.diagnostics.status == "ok"
    assert posterior.diagnostics.refinements[0].startswith("explored again for a peak")
    assert 0.05 < signal_weight(posterior) < 0.95


@pytest.mark.parametrize(("module", "limit"), [(path, "PASSES"), (regions, "MOST_REGIONS")])
def test_a_peak_that_cannot_be_followed_up_flags_the_recovery(beside_a_blip, blind_search, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    diagnostics = beside_a_blip(TIE).recover().diagnostics
    assert diagnostics.status == "flagged"
    assert "neither recovered nor ruled out" in diagnostics.flags[0]


@pytest.mark.parametrize("joint", [False, True])
def test_the_general_path_is_flagged_if_it_leaves_a_peak_unvisited(beside_a_blip, joint):
    made = beside_a_blip(20)
    problem = made.problem()
    if joint:
        priors = ConditionalPriorDict(dict(problem.priors))
        priors["chi_2"] = ConditionalUniform(
            lambda given, chi_1: {"maximum": 0.8 - abs(chi_1) / 2}, minimum=-0.8, maximum=0.8
        )
        problem = replace(problem, priors=priors)
    landmarks = Landmarks.search(problem, harmonics_of(made.exact.model, made.analysis, made.priors))
    for window, flags in [("Uniform(-0.1, 0.03)", 0), ("Uniform(0.03, 0.1)", 1)]:
        found = beside_a_blip(20, geocent_time=window).recover()
        solution = Solution(found.samples, found.samples["weight"], 300, found.diagnostics.log_bayes_factor, 0, 0)
        assert len(landmarks.flags(solution)) == flags


def test_a_glitch_that_the_prior_cannot_reach_hides_nothing(event):
    """It is far the highest peak, but the prior's one place in the sky needs a signal in both detectors."""
    glitch = {"kind": "blip", "detector": "L1", "snr": 60, "offset": 0.112}
    known = ("ra", "dec", "psi", "theta_jn")
    whole, part = (
        event(known=known, glitches=[glitch], prior={"geocent_time": f"Uniform(-0.1, {end})"}).recover().diagnostics
        for end in (0.1, 0.02)
    )
    assert whole.status == "ok"
    assert whole.log_bayes_factor == pytest.approx(part.log_bayes_factor + np.log(0.6), abs=0.25)


@pytest.mark.slow
def test_a_quiet_signal_that_other_harmonics_also_fit_is_one_mode(event):
    truth = {"chirp_mass": 35, "mass_ratio": 0.35, "theta_jn": 1.1}
    found = event("IMRPhenomXPHM", 11, truth, {"chirp_mass": "Uniform(28, 42)"}, noise=1).recover().diagnostics
    assert (found.status, found.refinements) == ("ok", ())


def test_a_cut_through_a_mode_is_taken_back(event, monkeypatch):
    made = event()
    whole, partition = made.recover().diagnostics, Cutter.partition

    def halved(self, peaks):
        if self.separation > Cutter.separation:
            return partition(self, peaks)
        return {self.whole.cut(2, peaks[0].unit[2])[0]: peaks}

    monkeypatch.setattr(Cutter, "partition", halved)
    assert made.recover().diagnostics.log_bayes_factor == pytest.approx(whole.log_bayes_factor, abs=0.2)


@given(st.integers(0, 1000), st.integers(1, 12), st.booleans())
def test_regions_tile_the_prior_and_hold_their_peaks(seed, count, free_amplitudes):
    rng = np.random.default_rng(seed)
    signals = np.exp(2j * np.pi * rng.random((count, 2, 50))) / 10
    peaks = [
        Peak(rng.random(3), 300 * rng.random(2), 0.2 * rng.random(2), 10 ** rng.uniform(-2, 3, 3), np.eye(3), signal)
        for signal in signals
    ]
    parts = Cutter(Region.whole(3, np.array([[0, 0.2], [0, 0.2]])), free_amplitudes).partition(peaks)
    points = rng.random((500, 5)) * [1, 1, 1, 0.2, 0.2]
    assert (sum(region.holds(points).astype(int) for region in parts) == 1).all()
    assert sum(map(len, parts.values())) == count
    for region, own in parts.items():
        assert region.holds(np.array([np.r_[peak.unit, peak.times] for peak in own])).all()
