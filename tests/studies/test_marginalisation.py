"""Calibration errors and estimated PSDs spoil coverage, and marginalising over them repairs it."""

import pytest
from scipy import stats

pytestmark = pytest.mark.slow
WAVEFORM = {"waveform": "IMRPhenomXAS"}
POINTED = {"ra": 1.375, "dec": -1.2108, "psi": 1.1, "theta_jn": 0.6}


def coverage(results, arm, parameter):
    estimates = results.table("estimates").query("arm == @arm and parameter == @parameter")
    assert len(estimates) == 100
    covered = estimates.truth.between(estimates.lower90, estimates.upper90).mean()
    print(arm, parameter, covered)
    return covered


def test_a_common_gain_moves_distance_and_leaves_masses_alone(study):
    results = study(
        "problem_a",
        "gain",
        control={
            "inject": WAVEFORM | {"noise": "zero", "parameters": {"network_snr": 100}},
            "recover": WAVEFORM | {"prior": {"file": "aligned.prior", **POINTED}, "sampler": {"ess": 2000}},
        },
        factors={"calibration": {"gain": {"inject": {"calibration": {"amplitude": 1.05}}}}},
    )
    estimates = results.table("estimates").set_index(["arm", "parameter"])
    control, gain = estimates.loc["control"], estimates.loc["calibration=gain"]
    print((control["median"] / gain["median"])[["luminosity_distance", "chirp_mass"]])
    assert control["median"].luminosity_distance / gain["median"].luminosity_distance == pytest.approx(1.05, abs=0.003)
    for name in ("chirp_mass", "mass_ratio"):
        assert gain["median"][name] == pytest.approx(control["median"][name], abs=0.2 * control.sd[name])


def test_marginalising_over_a_wide_envelope_restores_coverage(study, least_holm_p):
    results = study(
        "closure",
        "envelope",
        files={"wide.txt": "10 1 0 0.85 -0.15 1.15 0.15\n2000 1 0 0.85 -0.15 1.15 0.15\n"},
        detectors={
            name: {"psd": f"../data/psd/{name.lower()}_psd.txt", "envelope": "wide.txt"} for name in ("H1", "L1")
        },
        control={
            "inject": WAVEFORM | {"calibration": "drawn"},
            "recover": WAVEFORM | {"prior": {"file": "aligned_600mpc.prior", **POINTED}, "sampler": {"ess": 500}},
        },
        factors={"calibration": {"marginalised": {"recover": {"calibration": "marginalised"}}}},
    )
    assert coverage(results, "control", "luminosity_distance") < 0.78
    assert coverage(results, "calibration=marginalised", "luminosity_distance") >= 0.82
    names = ["chirp_mass", "mass_ratio", "chi_1", "chi_2", "luminosity_distance", "geocent_time", "log_likelihood"]
    assert least_holm_p(results, names, "calibration=marginalised") > 0.01


def test_the_student_t_likelihood_repairs_a_psd_from_four_segments(study, least_holm_p):
    estimate = {"estimate": "mean", "segments": 4}
    results = study(
        "closure",
        "psd",
        detectors={name: {"asd": "../data/psd/aLIGO_O4_high_asd.txt"} for name in ("H1", "L1")},
        control={
            "inject": WAVEFORM,
            "recover": WAVEFORM | {"prior": "aligned_1200mpc.prior", "psd": estimate, "sampler": {"ess": 500}},
        },
        factors={"psd": {"marginalised": {"recover": {"psd": estimate | {"marginalise": True}}}}},
    )
    assert results.table("recoveries").optimal_snr.gt(15).mean() > 0.5
    low, high = stats.binom.interval(0.99, 100, 0.755)
    assert low <= 100 * coverage(results, "control", "chirp_mass") <= high
    assert coverage(results, "psd=marginalised", "chirp_mass") >= 0.82
    assert (
        least_holm_p(results, ["chirp_mass", "mass_ratio", "chi_1", "chi_2", "log_likelihood"], "psd=marginalised")
        > 0.01
    )
