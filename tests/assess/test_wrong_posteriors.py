"""Posteriors that are wrong in ways that no mean shows."""

from dataclasses import replace

import numpy as np
import pytest

from chirpcheck import api
from chirpcheck.assess.design import Ensemble

FIXED, ZERO = Ensemble.FIXED_TRUTH, Ensemble.ZERO_NOISE
POINT = {"chirp_mass": 30.0, "mass_ratio": 0.5, "ra": 2.0, "dec": 0.3}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def paired(rng, tmp_path, moves, ensemble="prior-predictive", **design):
    truths, noise = rng.normal(size=(2, len(moves)))

    def arm(shifts, **settings):
        centres = 100 * truths + noise + shifts
        recoveries = [
            api.Recovery({"x": 100 * truth}, {"x": rng.normal(centre, 1, 500)})
            for truth, centre in zip(truths, centres, strict=True)
        ]
        return api.ExternalArm(recoveries, ensemble, **settings)

    return api.judge({"control": arm(0), "other": arm(moves, closure="control", **design)}, tmp_path, report=False)


def quiet(rng, tmp_path, change, **design):
    def samples():
        return {name: rng.normal(value, 0.02, 2000) for name, value in POINT.items()}

    arms = {
        "control": api.ExternalArm([api.Recovery(POINT, samples())], "zero noise"),
        "other": api.ExternalArm([api.Recovery(POINT, change(samples()))], "zero noise", "control", **design),
    }
    return api.judge(arms, tmp_path, report=False)


def failed(results):
    rows = results.table("verdicts").query("verdict == 'fail'")
    return set(zip(rows.test, rows.parameter, strict=True))


@pytest.mark.parametrize("ensemble", ["prior-predictive", "fixed truth"])
@pytest.mark.parametrize(("wrong", "count"), [(5, 50), (8, 100)])
def test_a_few_gross_errors_fail_with_their_count(rng, tmp_path, wrong, count, ensemble):
    summary = paired(rng, tmp_path, 50.0 * (np.arange(count) < wrong), ensemble).summary
    (failure,) = summary["failures"]
    assert (summary["verdict"], failure["test"], failure["cases"], failure["n"]) == ("fail", "gross", wrong, count)
    assert (failure["widths"], failure["physical"]) == pytest.approx((50, 50), rel=0.05)
    assert f"{wrong} of {count}" in " ".join(summary["headline"])


def test_one_gross_error_among_many_prevents_a_pass(rng, tmp_path):
    assert paired(rng, tmp_path, 6.0 * (np.arange(300) == 0), "fixed truth").verdict == "inconclusive"


def test_gross_errors_show_against_the_truth_alone(analytic, assessed, rng):
    bias = np.resize([50.0, -50.0], 50) * (np.arange(50) < 6)
    arm = analytic.arm(rng, analytic.draw(rng, 50), "control", Ensemble.PRIOR_PREDICTIVE, bias=bias)
    (failure,) = assessed(arm).summary["failures"]
    assert (failure["test"], failure["cases"]) == ("outliers", 6)


def test_shifts_of_random_sign_fail(rng, tmp_path):
    (failure,) = paired(rng, tmp_path, rng.normal(0, 0.5, 200), differs_in=["waveform"]).summary["failures"]
    assert (failure["test"], failure["widths"]) == ("rms", pytest.approx(0.5, abs=0.08))


@pytest.mark.parametrize("design", [{"shares_noise": False}, {"marginalises": True}])
def test_an_arm_that_knows_other_things_may_differ_by_its_width(rng, tmp_path, design):
    assert paired(rng, tmp_path, rng.normal(0, 0.5, 60), "fixed truth", **design).verdict != "fail"


@pytest.mark.parametrize(
    ("change", "parameter"),
    [
        (lambda s: s | {"chirp_mass": s["chirp_mass"] + 0.02 * np.resize([15, 25], 2000)}, "chirp_mass"),
        (lambda s: s | {"chirp_mass": 30 + (s["chirp_mass"] - 30) / 20}, "chirp_mass"),
        (lambda s: s | {"ra": s["ra"] + np.resize([1, -1], 2000)}, "sky"),
        (lambda s: {name: np.sort(values) for name, values in s.items()}, "correlations"),
    ],
)
def test_a_wrong_shape_fails_in_zero_noise(rng, tmp_path, change, parameter):
    assert parameter in {name for _, name in failed(quiet(rng, tmp_path, change))}


def test_the_right_shape_passes_in_zero_noise(rng, tmp_path):
    summary = quiet(rng, tmp_path, dict).summary
    assert (summary["verdict"], summary["parameters"], summary["fit"], summary["unjudged"]) == (
        "pass",
        "pass",
        None,
        [],
    )


@pytest.mark.parametrize(
    ("change", "design"),
    [
        (lambda s: s | {"chirp_mass": np.full(2000, 31.0)}, {}),
        (lambda s: {name: values for name, values in s.items() if name != "chirp_mass"}, {}),
        (lambda s: s | {"chirp_mass": s["chirp_mass"] + np.resize([1, 2], 2000)}, {"marginalises": True}),
    ],
)
def test_what_cannot_be_judged_blocks_a_pass_and_is_named(rng, tmp_path, change, design):
    summary = quiet(rng, tmp_path, change, **design).summary
    assert summary["verdict"] == "inconclusive"
    assert ("other", "chirp_mass", True) in [(r["arm"], r["parameter"], r["blocks"]) for r in summary["unjudged"]]


def test_each_kind_of_planted_error_fails_and_none_does_not(planted, assessed):
    faults = planted.FAULTS | {"none": planted.EXACT}
    frames = {name: planted.campaign(1, 100, FIXED, fault, ess=300, pooled=20) for name, fault in faults.items()}
    verdicts = {name: assessed(*arms).summary["verdict"] for name, arms in frames.items()}
    assert [name for name, verdict in verdicts.items() if verdict != "fail"] == ["none"]


def test_the_fit_can_fail_while_the_parameters_pass(analytic, assessed, rng):
    events = analytic.draw(rng, 1).without_noise()
    other = analytic.arm(rng, events, "other", ZERO, analytic.suspected("control"), coherent=8, ess=5000)
    summary = assessed(analytic.arm(rng, events, "control", ZERO, ess=5000), other).summary
    assert [summary["arms"][1][key] for key in ("verdict", "parameters", "fit")] == ["fail", "pass", "fail"]
    assert summary["diagnoses"][0]["symptom"].startswith("The parameters are right")


def test_parameters_that_are_not_settled_are_not_called_right(analytic, assessed, rng):
    events = analytic.draw(rng, 1).without_noise()
    other = analytic.arm(rng, events, "other", ZERO, analytic.suspected("control"), coherent=8, bias=-2, ess=2)
    summary = assessed(analytic.arm(rng, events, "control", ZERO, ess=2), other).summary
    assert (summary["parameters"], summary["fit"]) == ("inconclusive", "fail")
    assert summary["diagnoses"][0]["symptom"].endswith("the parameters may be wrong too")


def with_columns(frame, **columns):
    return replace(frame, units=frame.units.assign(**columns))


@pytest.mark.parametrize("wrong", ["control", "twin"])
def test_the_twin_with_the_lower_evidence_is_the_wrong_one(analytic, assessed, rng, wrong):
    events, lost = analytic.draw(rng, 1, 6), np.arange(6) == 2
    frames = [
        with_columns(
            analytic.arm(rng, events, name, FIXED, design, bias=9.0 * lost * (name == wrong)),
            log_bayes_factor=100 - 5.0 * lost * (name == wrong),
            log_bayes_factor_error=0.05,
        )
        for name, design in (("control", {}), ("twin", {"twin": "control", "closure": "control"}))
    ]
    summary = assessed(*frames).summary
    assert [(row["arm"], row["test"], row["cases"]) for row in summary["failures"]] == [(wrong, "evidence", 1)]
    assert [(row["arm"], row["code"]) for row in summary["diagnoses"]] == [(wrong, "sampler")]


@pytest.mark.parametrize("missing", ["control", "other"])
def test_a_missed_mode_names_the_sampler_first(analytic, assessed, rng, missing):
    events = analytic.draw(rng, 2).without_noise()
    frames = [
        analytic.arm(rng, events, "control", ZERO),
        analytic.arm(rng, events, "other", ZERO, analytic.suspected("control"), bias=2),
    ]
    summary = assessed(*(with_columns(f, missed_mode=[f.design.name == missing, False]) for f in frames)).summary
    assert [(row["arm"], row["code"]) for row in summary["diagnoses"]] == [(missing, "sampler"), ("other", "waveform")]
    assert summary["counts"]["missed_mode"] == 1


def test_a_fault_that_closure_shares_is_not_blamed_on_the_arms_model(analytic, assessed, rng):
    events, prior = analytic.draw(rng, 100), Ensemble.PRIOR_PREDICTIVE
    control = analytic.arm(rng, events, "control", prior, width=0.5)
    other = analytic.arm(rng, events, "other", prior, analytic.suspected("control"), width=0.5)
    assert [(row["arm"], row["code"]) for row in assessed(control, other).summary["diagnoses"]] == [
        ("control", "narrow")
    ]


def test_a_few_truths_pass_where_each_of_them_does(analytic, assessed, rng):
    events = analytic.draw(rng, 2, 120)
    other = analytic.arm(rng, events, "other", FIXED, analytic.suspected("control"))
    assert assessed(analytic.arm(rng, events, "control", FIXED), other).summary["verdict"] == "pass"
