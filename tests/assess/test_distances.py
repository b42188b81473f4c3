import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from chirpcheck import api
from chirpcheck.assess.measure.distributions import profile
from chirpcheck.assess.statistics import distances
from chirpcheck.assess.statistics.intervals import mean_above_one

QUANTILES = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
ORIGIN = np.zeros(1)


def profiled(values, weights=None):
    return profile(values, np.full(len(values), 1 / len(values)) if weights is None else weights)[None, None]


def divergences(tmp_path, truth, control, other):
    arms = {
        "control": api.ExternalArm([api.Recovery(truth, control)], "zero noise"),
        "other": api.ExternalArm([api.Recovery(truth, other)], "zero noise", "control"),
    }
    return api.judge(arms, tmp_path, report=False).table("divergences").set_index("parameter")


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_the_distance_of_weighted_mixtures_is_scipys(seed):
    rng = np.random.default_rng(seed)
    values = [
        rng.uniform(0.1, 2) * rng.standard_t(5, 900) + rng.normal(0, 4, 2)[rng.integers(2, size=900)] for _ in "ab"
    ]
    weights = rng.dirichlet(np.ones(900), 2)
    found = distances.wasserstein(*map(profiled, values, weights), ORIGIN)
    exact = stats.wasserstein_distance(*values, *weights)
    assert exact - 0.05 * max(map(np.std, values)) <= found <= exact + 1e-9  # differences can cancel within a block


@pytest.mark.parametrize(("shift", "width"), [(0, 1), (0.2, 1), (1, 1), (0, 2), (2, 0.5), (0, 0.05), (50, 1)])
def test_the_divergence_of_normals_is_their_integral(shift, width):
    x = np.linspace(-10, 60, 70_001)
    p, q = stats.norm.pdf(x) + 1e-300, stats.norm.pdf(x, shift, width) + 1e-300
    exact = integrate.trapezoid(special.rel_entr(p, (p + q) / 2) + special.rel_entr(q, (p + q) / 2), x) / 2
    found = distances.jensen_shannon(profiled(width * QUANTILES), profiled(QUANTILES), np.array([shift]))
    assert found == pytest.approx(exact, rel=0.1, abs=1e-9)


@pytest.mark.parametrize("distribution", [stats.norm(), stats.bernoulli(0.3), stats.expon(), stats.uniform()])
def test_the_monte_carlo_distance_is_that_of_two_samples(distribution):
    pairs = distribution.rvs((2, 300, 500), random_state=0).astype(float)
    first, second = (np.concatenate([profiled(values) for values in samples]) for samples in pairs)
    squares = distances.wasserstein(first, second, np.zeros(300)) ** 2
    assert squares.mean() == pytest.approx(2 * distances.sampling_square(first).mean() / 500, rel=0.2)


@pytest.mark.parametrize(("name", "centre"), [("phase", 0.0), ("phase", 2.0), ("psi", np.pi - 0.01)])
def test_an_angles_shift_is_its_length_wherever_the_cut_lies(tmp_path, name, centre):
    samples = centre + 0.05 * QUANTILES
    row = divergences(tmp_path, {name: centre}, {name: samples}, {name: samples + 0.1}).loc[name]
    assert row.wasserstein == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("dec", [0.0, -1.0, 1.5])
def test_the_skys_shift_is_measured_on_the_sphere(tmp_path, dec):
    east, north = 0.002 * np.random.default_rng(0).normal(size=(2, 2000))
    control = {"ra": east / np.cos(dec) % (2 * np.pi), "dec": dec + north}
    row = divergences(tmp_path, {"ra": 0, "dec": dec}, control, control | {"dec": dec + north + 0.01}).loc["sky"]
    assert row.wasserstein == pytest.approx(0.01 / (0.002 * 2**0.5), rel=0.03)


def test_the_distance_of_correlations_is_that_of_two_normals():
    for first, second in np.random.default_rng(0).uniform(-1, 1, (20, 2)):
        roots = [np.sqrt(np.linalg.eigvalsh([[1, abs(r)], [abs(r), 1]]))[:: int(np.sign(r))] for r in (first, second)]
        assert abs(distances.correlation_distance(first, second)) == pytest.approx(np.linalg.norm(roots[0] - roots[1]))


@pytest.mark.parametrize("distribution", [stats.chi2(1), stats.lognorm(2), stats.bernoulli(0.02), stats.uniform()])
def test_a_mean_of_one_is_rarely_called_more(distribution):
    values = distribution.rvs((60, 4000), random_state=0) / distribution.mean()
    p_values = mean_above_one(values, np.arange(60))
    assert np.mean(p_values <= 0.05) <= 0.05
    assert np.mean(p_values <= 0.005) <= 0.005


def test_repeats_of_one_truth_are_one_bet():
    assert mean_above_one(np.full((50, 1), 4.0), np.zeros(50, int)) > 1 / 4
    assert mean_above_one(np.full((50, 1), 4.0), np.arange(50)) < 1e-20
