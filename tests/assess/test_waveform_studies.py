"""Whole recoveries with changed, time-domain and users' own waveforms, and in a triangle."""

import numpy as np
import pytest
from scipy import stats

from chirpcheck import api

SEGMENT = {"duration": 8, "sample_rate": 1024, "f_low": 40, "f_high": 256, "f_ref": 40, "trigger_time": 1126259642.4}


def control(waveform, prior, noise="gaussian", ess=300):
    return {
        "inject": {"waveform": waveform, "noise": noise},
        "recover": {"waveform": waveform, "prior": {"file": "aligned.prior"} | prior, "sampler": {"ess": ess}},
    }


def assert_calibrated(results, *wanted):
    """Every recovery is ok, and no parameter's ranks fail a Kolmogorov-Smirnov test at 1% after Bonferroni."""
    ranks = results.table("estimates").groupby("parameter")["rank"]
    found = {name: stats.kstest(values.dropna(), "uniform").pvalue for name, values in ranks if values.notna().any()}
    found["sky"] = stats.kstest(results.table("recoveries").searched_probability, "uniform").pvalue
    print(results.table("recoveries").status.value_counts().to_dict(), {name: round(p, 3) for name, p in found.items()})
    assert found.keys() >= {*wanted, "log_likelihood"}
    assert min(found.values()) * len(found) > 0.01
    assert set(results.table("recoveries").status) == {"ok"}


def test_a_lower_phase_order_moves_the_chirp_mass_as_the_forecast_says(planned, run_stages):
    lower = {"recover": {"waveform": {"approximant": "TaylorF2", "options": {"PNPhaseOrder": 6}}}}
    prior = {"chirp_mass": "Uniform(4.5, 5.5)", "chi_1": 0, "chi_2": 0, "luminosity_distance": "PowerLaw(2, 10, 400)"}
    _, root = planned(
        {"chirp_mass": 5, "mass_ratio": 0.3, "chi_1": 0, "chi_2": 0, "network_snr": 60},
        segment=SEGMENT,
        control=control("TaylorF2", prior, "zero", ess=2000),
        factors={"order": {"6": lower}},
    )
    row = api.load(run_stages(root)).table("shifts").query("arm == 'order=6' and parameter == 'chirp_mass'").iloc[0]
    print(row[["shift", "shift_sigma", "predicted", "fitted"]].to_dict())
    assert abs(row.shift_sigma) > 1
    assert row.predicted == pytest.approx(row["shift"], rel=0.2)


@pytest.mark.slow
def test_a_time_domain_model_closes_down_to_a_total_mass_of_20(planned, run_stages):
    prior = {"chirp_mass": "Constraint(1, 100)", "total_mass": "Uniform(20, 26)", "mass_ratio": "Uniform(0.4, 1)"}
    plan, root = planned(
        segment=SEGMENT | {"duration": 2, "post_trigger": 0.25, "f_high": 512},
        injections={"from_prior": 40},
        control=control("IMRPhenomT", prior | {"luminosity_distance": "PowerLaw(2, 100, 900)"}),
    )
    assert min(unit.truth["total_mass"] for unit in plan.units) < 20.5
    assert_calibrated(api.load(run_stages(root)), "total_mass")


@pytest.mark.slow
def test_a_users_parameter_is_calibrated(planned, run_stages, repository):
    waveform = {"approximant": "IMRPhenomXAS", "modify": f"{repository}/examples/own_waveform/dipole.py:dipole"}
    _, root = planned(
        parameters={"beta": {}},
        injections={"from_prior": 40},
        control=control(waveform, {"beta": "Uniform(-0.002, 0.002)"}),
    )
    assert_calibrated(api.load(run_stages(root)), "beta")


@pytest.mark.slow
def test_a_triangle_alone_is_calibrated(planned, run_stages):
    _, root = planned(
        detectors={"ET": {"psd": "ET_D_psd.txt"}},
        injections={"from_prior": 100},
        control=control("IMRPhenomXAS", {"luminosity_distance": "PowerLaw(2, 500, 12000)"}),
    )
    assert_calibrated(api.load(run_stages(root)), "ra", "dec", "sky")


def test_a_nested_bayes_factor_is_the_savage_dickey_ratio_and_one_event_stacks_to_itself(
    planned, run_stages, repository
):
    dipole = {"approximant": "IMRPhenomXAS", "modify": f"{repository}/examples/own_waveform/dipole.py:dipole"}
    free = {"recover": {"waveform": dipole, "prior": {"beta": "Uniform(-0.002, 0.002)"}}}
    _, root = planned(
        {"network_snr": 25},
        parameters={"beta": {}},
        control=control("IMRPhenomXAS", {}, ess=2000),
        factors={"beta": {"free": free}},
        compare={"dipole": {"model": "beta=free"}},
        stack=["beta"],
    )
    results = api.load(run_stages(root))
    samples, factor = results.posterior("beta=free"), results.table("model_comparisons").iloc[0]
    spread = np.sqrt(np.cov(samples.beta, aweights=samples.weight))
    near = samples.weight[samples.beta.abs() < spread / 4].sum()
    savage_dickey = np.log((1 / 0.004) / (near / (spread / 2)))
    print(factor.to_dict(), savage_dickey)
    assert factor.log_bayes_factor == pytest.approx(
        savage_dickey, abs=4 * np.hypot(factor.error, (2000 * near) ** -0.5)
    )
    assert set(results.table("model_preferences").kind) == {"false preference"}
    (stacked,) = results.table("stacks").itertuples()
    assert (stacked.estimate, stacked.width) == pytest.approx(
        (samples.weight @ samples.beta, spread), abs=0.03 * spread
    )
