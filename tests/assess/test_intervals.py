import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from chirpcheck.assess.statistics import intervals

P_VALUES = st.lists(st.floats(1e-12, 1), min_size=1, max_size=30).map(np.array)


@given(st.integers(1, 500), st.floats(0, 1))
def test_clopper_pearson_is_scipys_exact_interval(n, share):
    k = round(n * share)
    assert intervals.clopper_pearson(k, n) == pytest.approx(tuple(stats.binomtest(k, n).proportion_ci()), abs=1e-9)


@given(st.integers(0, 40), st.integers(1, 40))
def test_mcnemar_is_the_exact_binomial_test(lost, gained):
    expected = stats.binomtest(lost, lost + gained).pvalue
    assert intervals.mcnemar(np.array(lost, float), np.array(gained, float)) == pytest.approx(expected)


@given(P_VALUES)
def test_holm_with_equal_weights_steps_down(p_values):
    ordered = np.sort(p_values)
    expected = np.minimum(np.maximum.accumulate(ordered * np.arange(len(ordered), 0, -1)), 1)
    assert np.sort(intervals.holm(p_values, np.ones_like(p_values))) == pytest.approx(expected)


@given(P_VALUES)
def test_weighted_holm_lies_between_no_correction_and_bonferroni(p_values):
    weights = 1 / np.arange(1, len(p_values) + 1)
    adjusted = intervals.holm(p_values, weights)
    assert np.all(adjusted >= p_values * (1 - 1e-12))
    assert np.all(adjusted <= p_values * weights.sum() / weights * (1 + 1e-12))


@given(st.lists(st.integers(1, 4), min_size=2, max_size=12))
def test_the_clustered_error_is_the_jackknife_over_injections(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(sizes).normal(size=len(labels))
    left_out = np.array([values[labels != label].mean() for label in range(len(sizes))])
    error = np.sqrt((len(sizes) - 1) * np.mean((left_out - values.mean()) ** 2))
    expected = len(values), values.mean(), error, len(sizes)
    assert intervals.clustered_mean(values[:, None], labels)[:, 0] == pytest.approx(expected)


def test_copies_of_an_injection_do_not_shrink_the_error():
    values = np.random.default_rng(0).normal(size=(20, 1))
    _, _, error, _ = intervals.clustered_mean(np.repeat(values, 5, axis=0), np.repeat(np.arange(20), 5))
    assert error == pytest.approx(stats.sem(values))


@pytest.mark.parametrize(("lost", "gained", "difference"), [(12, 3, -0.1), (12, 3, 0.1), (1, 9, 0.2), (5, 5, -0.05)])
def test_the_paired_score_uses_the_constrained_maximum_likelihood(lost, gained, difference):
    def cost(chance):
        chances = [chance, chance + difference, 1 - 2 * chance - difference]
        return -stats.multinomial.logpmf([lost, gained, 100 - lost - gained], 100, chances)

    chance = optimize.minimize_scalar(cost, bounds=(max(0, -difference), 0.39), options={"xatol": 1e-9}).x
    expected = (gained - lost - 100 * difference) / np.sqrt(100 * (2 * chance + difference - difference**2))
    assert intervals.paired_score(lost, gained, 100, difference) == pytest.approx(expected, rel=1e-4)


def test_rank_tests_agree_with_scipy_and_skip_missing_values():
    ranks = np.random.default_rng(0).beta(0.7, 0.8, 60)
    padded = np.insert(ranks, [3, 50], np.nan)[:, None]
    found = intervals.rank_p_values(*intervals.rank_tests(padded))
    scores = stats.norm.ppf(ranks)
    assert found["p_uniform"] == pytest.approx(stats.ks_1samp(ranks, stats.uniform.cdf, method="approx").pvalue)
    assert found["p_spread"] == pytest.approx(2 * stats.chi2.sf(scores @ scores, 60))


def test_normal_scores_find_a_narrow_posterior_that_kolmogorov_smirnov_misses():
    ranks = stats.norm.cdf(np.random.default_rng(0).normal(size=(100, 1000)) / 0.8)
    found = intervals.rank_p_values(*intervals.rank_tests(ranks))
    assert np.mean(found["p_spread"] < 0.05) > 0.85
    assert np.mean(found["p_uniform"] < 0.05) < 0.25


@pytest.mark.parametrize("n", [25, 100, 1000])
def test_the_band_holds_whole_curves_at_its_level(n):
    levels, lower, upper = intervals.simultaneous_band(n)
    curves = np.array([np.searchsorted(np.sort(u), levels) for u in np.random.default_rng(1).random((4000, n))]) / n
    assert np.all((curves >= lower) & (curves <= upper), axis=1).mean() == pytest.approx(0.95, abs=0.02)
