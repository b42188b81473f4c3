import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp

from chirpcheck.errors import InputError
from chirpcheck.infer.fast.exploration import _with_mirror_images
from chirpcheck.infer.method import choose_method, harmonics_of
from chirpcheck.infer.problem import Solution
from chirpcheck.numerics.weights import normalised

ORIENTATION = ("ra", "dec", "psi", "theta_jn")
INTRINSIC = ("mass_ratio", "chi_1", "chi_2")


def moments(posterior, name):
    weights, values = posterior.samples["weight"], posterior.samples[name]
    mean = weights @ values
    return mean, np.sqrt(weights @ (values - mean) ** 2)


def assert_agree(first, second, names, shift=()):
    """Within four Monte Carlo errors."""
    error = np.sqrt(1 / first.diagnostics.ess + 1 / second.diagnostics.ess)
    for name in names:
        (mean, sd), (other_mean, other_sd) = moments(first, name), moments(second, name)
        assert other_mean - dict(shift).get(name, 0) == pytest.approx(mean, abs=4 * error * sd), name
        assert other_sd == pytest.approx(sd, rel=4 * error), name


def test_a_seed_fixes_every_sample_whatever_ran_before(event):
    made = event(noise=1)
    first = made.recover()
    event(known=ORIENTATION, sampler={"name": "nessai_importance", "ess": 50, "nlive": 50}).recover()
    again, reseeded = made.recover(), made.recover(1)
    assert first.diagnostics == again.diagnostics
    assert all(np.array_equal(first.samples[name], again.samples[name]) for name in first.samples)
    assert first.diagnostics.status == "ok"
    assert first.diagnostics.ess >= 300
    assert not np.isin(reseeded.samples["chirp_mass"], first.samples["chirp_mass"]).any()
    assert_agree(first, reseeded, first.diagnostics.sampled)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sampler": {"name": "dynesty", "ess": 300, "nlive": 50}},
        {"sampler": {"name": "nessai_importance", "ess": 300, "nlive": 50}},
        {"method": "general", "sampler": {"ess": 300, "nlive": 100}},
        {"method": "general", "sampler": {"name": "dynesty", "ess": 300, "nlive": 100, "walks": 10}},
        {"psd": {"estimate": "mean", "segments": 4, "marginalise": True}},
        {"gate": {"detector": "L1", "offset": -0.1, "width": 0.05}},
    ],
    ids=str,
)
def test_each_method_matches_quadrature_of_the_exact_likelihood(event, settings):
    prior = {
        "chirp_mass": "Uniform(26, 31)",
        "luminosity_distance": "PowerLaw(2, 500, 4000)",
        "mass_1": "Constraint(0, 50)",
    }
    made = event(snr=12, noise=1, prior=prior, known=(*ORIENTATION, *INTRINSIC, "geocent_time", "phase"), **settings)
    posterior = made.recover()
    mass, distance = (grid.ravel() for grid in np.meshgrid(np.linspace(27.7, 28.3, 60), np.linspace(1000, 3990, 40)))
    columns = {name: np.full(len(mass), value) for name, value in made.truth.items()}
    logs = made.exact.log_likelihood_ratios(columns | {"chirp_mass": mass, "luminosity_distance": distance})
    heaviest = 50 * 0.5**0.6 / 1.5**0.2  # The chirp mass at which the constraint bites.
    logs += made.priors["luminosity_distance"].ln_prob(distance) + np.log(0.6 / 59 * 2990 / 39 / (heaviest - 26))
    diagnostics, weights = posterior.diagnostics, normalised(logs)
    assert (diagnostics.status, diagnostics.method) == ("ok", settings.get("method", "fast"))
    assert diagnostics.log_bayes_factor == pytest.approx(logsumexp(logs), abs=3 * diagnostics.log_bayes_factor_error)
    for name, values in {"chirp_mass": mass, "luminosity_distance": distance}.items():
        sd = np.sqrt(weights @ (values - weights @ values) ** 2)
        assert moments(posterior, name) == pytest.approx((weights @ values, sd), abs=4 * sd / np.sqrt(diagnostics.ess))


def test_a_common_discrepancy_widens_distance_by_its_own_size(event):
    known = (*ORIENTATION, *INTRINSIC)
    plain = event(snr=100, known=known).recover()
    loose = event(snr=100, known=known, discrepancy={"amplitude": 0.002, "phase": 0.002}).recover()
    assert_agree(plain, loose, ["chirp_mass", "luminosity_distance"])
    wide = event(snr=100, known=known, discrepancy={"amplitude": 0.1, "phase": 0.002}).recover()
    mean, sd = moments(wide, "luminosity_distance")
    # The data fix the spectrum's shape, which leaves the mean of five nodes to trade against distance.
    assert sd / mean == pytest.approx(np.hypot(0.1 / np.sqrt(5), 0.01), rel=0.2)


@pytest.mark.parametrize("waveform", ["IMRPhenomXAS", "IMRPhenomXHM"])
def test_binning_holds_at_an_odd_band_edge_for_an_edge_on_unequal_binary(event, waveform):
    band = {"sample_rate": 2048, "f_high": 972.8}
    made = event(waveform, 30, {"mass_ratio": 0.125, "theta_jn": np.pi / 2}, known=("ra", "dec", "chi_2"), segment=band)
    run = made.region_run()
    run.explore()
    solution = run.solve(300)
    rows = solution.weights.argsort()[-100:]
    binaries = {name: solution.samples[name][rows] for name in (*run.space.cube.names, *run.space.cube.fixed)}
    likelihood = run.integrator.likelihood
    samples, fast, _ = likelihood.draw(likelihood(binaries, run.integrator.new_pool(100), run.integrator.points))
    assert np.std(fast - made.exact.log_likelihood_ratios(samples)) < 0.1
    assert not solution.doubts
    assert len(np.unique(solution.samples["phase"])) == len(solution.weights)


def test_a_loud_result_does_not_depend_on_where_the_arrival_falls_between_samples(event):
    first = event(snr=150, known=ORIENTATION, sampler={"ess": 1000})
    later = event(
        snr=150, known=ORIENTATION, sampler={"ess": 1000}, truth={"geocent_time": first.truth["geocent_time"] + 0.00037}
    )
    first, later = first.recover(), later.recover(1)
    assert_agree(first, later, ["chirp_mass", "luminosity_distance", "geocent_time"], {"geocent_time": 0.00037})
    assert later.diagnostics.log_bayes_factor == pytest.approx(first.diagnostics.log_bayes_factor, abs=0.15)


@pytest.mark.parametrize(("low", "high", "edge"), [(10, 200, 200), (20_000, 90_000, 20_000)])
def test_a_distance_prior_that_misses_the_signal_holds_every_sample(event, low, high, edge):
    posterior = event(prior={"luminosity_distance": f"Uniform({low}, {high})"}, known=ORIENTATION).recover()
    distances = posterior.samples["luminosity_distance"]
    assert low <= distances.min() <= distances.max() <= high
    assert moments(posterior, "luminosity_distance")[0] == pytest.approx(edge, rel=0.1)


def test_a_quiet_light_binary_is_found_in_a_wide_prior(event):
    prior, truth = {"chirp_mass": "Uniform(3, 6)"}, {"chirp_mass": 4.0}
    made = event(snr=10, truth=truth, prior=prior, known=(*ORIENTATION, *INTRINSIC), segment={"duration": 32})
    mean, sd = moments(made.recover(), "chirp_mass")
    assert mean == pytest.approx(4, abs=sd / 3)
    # The width by quadrature over mass and time, where phase and a prior of D^2 leave exp(rho^2 / 2) / rho^5.
    masses, whitening, weights = 4 + np.linspace(-0.006, 0.006, 41), made.exact.noise.whitening, []
    for mass in masses:
        template = made.exact.templates(made.truth | {"chirp_mass": mass}) * whitening
        product = (made.observation.strain * whitening * template.conj()).sum(axis=0) / np.linalg.norm(template)
        rho = np.abs(np.fft.fft(product, 2**16)).clip(3)
        weights.append(np.sum(np.exp(rho**2 / 2) / rho**5))
    assert sd == pytest.approx(np.sqrt(np.average((masses - 4) ** 2, weights=weights)), rel=4 / np.sqrt(2 * 300))


def test_a_mode_that_exploration_lost_is_found_from_its_mirror_image(event):
    known = ("chirp_mass", "mass_ratio", "a_1", "a_2", "tilt_1", "tilt_2", "phi_12")
    made = event("IMRPhenomXPHM", snr=30, known=known, detectors=("H1", "L1", "V1"))
    run = made.region_run()
    truth = np.array([[made.priors[name].cdf(made.truth[name]) for name in run.space.cube.names]])
    points, log_weights = _with_mirror_images(run.integrator, run.space.mirrored(truth), np.zeros(1))
    assert points[1] == pytest.approx(truth[0])
    assert normalised(log_weights)[1] > 0.5


def test_families_are_mixed_by_their_evidence(event):
    families, known = ["IMRPhenomXAS", "IMRPhenomD"], (*ORIENTATION, *INTRINSIC)
    made = event(families, 60, known=known)
    alone = [replace(made, analysis=event(family, 60, known=known).analysis).recover() for family in families]
    evidences = np.array([posterior.diagnostics.log_bayes_factor for posterior in alone])
    mixed = made.recover()
    share = mixed.samples["weight"][mixed.samples["waveform"] == 1].sum()
    assert np.log(share / (1 - share)) == pytest.approx(evidences[1] - evidences[0], abs=0.25)
    assert mixed.diagnostics.log_bayes_factor == pytest.approx(logsumexp(evidences) - np.log(2), abs=0.2)


def test_selection_on_the_data(event):
    quiet, loud = (event(snr=snr, known=ORIENTATION, min_matched_filter_snr=10).recover() for snr in (9, 11))
    assert (quiet.diagnostics.status, quiet.samples) == ("not_selected", {})
    assert loud.diagnostics.status == "ok"
    assert loud.diagnostics.matched_filter_snr == pytest.approx(11, abs=0.1)


def test_a_short_sample_is_flagged_when_it_may_not_repair_itself(event):
    posterior = event(known=ORIENTATION, refine=False, sampler={"ess": 2000, "nlive": 50, "tolerance": 5}).recover()
    assert posterior.diagnostics.status == "flagged"
    assert "of the 2000 effective samples" in " ".join(posterior.diagnostics.flags)


@pytest.mark.parametrize(
    ("waveform", "orders", "quadrupole"),
    [
        ("IMRPhenomXAS", (2,), True),
        ("IMRPhenomT", (2,), True),
        ({"approximant": "IMRPhenomXHM", "modes": [[2, 2]]}, (2,), True),
        ("IMRPhenomXHM", (1, 2, 3, 4), False),
        ("IMRPhenomPv2", (2,), False),
        ("IMRPhenomXPHM", (1, 2, 3, 4), False),
        ("IMRPhenomXO4a", (1, 2, 3, 4), False),
    ],
)
def test_phase_is_integrated_in_closed_form_only_for_a_single_harmonic(event, waveform, orders, quadrupole):
    made = event(waveform)
    harmonics = harmonics_of(made.exact.model, made.analysis, made.priors)
    assert (harmonics.orders, harmonics.quadrupole) == (orders, quadrupole)


@pytest.mark.parametrize("settings", [{"sampler": {"walks": 5}}, {"psd": {"marginalise": True}}])
def test_an_option_that_would_do_nothing_is_refused(event, settings):
    with pytest.raises(ValueError, match=r"name to dynesty|estimate to mean"):
        event(**settings)


def test_a_prior_that_the_fast_path_cannot_keep_takes_the_general_one(event):
    made = event(prior={"phase": "Uniform(0, 1)"})
    assert choose_method(made.analysis, made.priors, made.inputs) == (
        "general",
        "the prior on phase is neither fixed nor uniform over the circle",
    )
    with pytest.raises(InputError, match="auto or general"):
        choose_method(event(method="fast").analysis, made.priors, made.inputs)


def test_splines_are_never_held_fixed(event):
    made = event(calibration="marginalised", refine=False)
    assert choose_method(made.analysis, made.priors, made.inputs)[0] == "general"


@pytest.mark.parametrize(("pareto_k", "samples", "doubts"), [(0.9, 10, 1), (0.9, 100, 0), (0.5, 10, 0), (None, 10, 0)])
def test_a_heavy_tail_is_flagged_on_either_path(pareto_k, samples, doubts):
    solution = Solution({}, np.full(samples, 1 / samples), samples, 0, 0, 0, pareto_k=pareto_k)
    assert len(solution.doubts) == doubts


HASH_THE_SUMS = """
import hashlib, pickle, sys
from chirpcheck.infer.fast import marginal
from chirpcheck.infer import recovery
digest, kernel = hashlib.sha256(), marginal.marginalise
def hashed(*arguments):
    kernel(*arguments)
    digest.update(b"".join(values.tobytes() for values in arguments[-1]))
marginal.marginalise = hashed
posterior = recovery.recover(*pickle.load(sys.stdin.buffer), 0)
print(digest.hexdigest(), posterior.samples["weight"].tolist())
"""


def test_kernels_round_alike_when_just_compiled_and_when_cached(event, tmp_path):
    made = event("IMRPhenomXHM", 12, known=INTRINSIC, noise=1, sampler={"ess": 50, "nlive": 50})
    given = pickle.dumps((made.observation, made.analysis, made.inputs))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "numba")}
    command = [sys.executable, "-c", HASH_THE_SUMS]
    cold, warm = (subprocess.check_output(command, input=given, env=environment) for _ in range(2))
    assert list((tmp_path / "numba").rglob("*.nbc"))
    assert cold == warm
