"""The three studies in examples/studies. Slow results stay in pytest's cache, so an interrupted test resumes."""

import re
import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from chirpcheck import api
from chirpcheck.simulate.noise import estimated_psd
from chirpcheck.stages import plan
from chirpcheck.store.compare.summary import Summary

STUDIES = ["higher_modes", "calibration", "estimated_psd"]


@pytest.fixture(scope="module")
def examples(repository):
    return repository / "examples/studies"


@pytest.fixture(scope="module")
def draw(examples):
    return SimpleNamespace(**runpy.run_path(str(examples / "draw.py")))


@pytest.fixture
def rerun(examples, chirpcheck, draw, request):
    """Runs a study, holds it to its reference, and draws its figure."""

    def run(name):
        folder = request.config.cache.mkdir(f"study-{name}") / "results"
        for arguments in (
            ("run", examples / f"{name}.yaml", "--outdir", folder),
            ("diff", examples / f"reference/{name}.json", folder),
        ):
            finished = chirpcheck(*arguments, timeout=None)
            assert finished.returncode == 0, finished.stdout + finished.stderr
        results = api.load(folder)
        assert all(axes.has_data() for axes in getattr(draw, name)(results).axes)
        return results

    return run


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_plans_the_injections_of_its_reference(examples, tmp_path, name):
    planned = plan.run(examples / f"{name}.yaml", None, set(), "lock", tmp_path)
    reference = Summary.read(examples / f"reference/{name}.json")
    assert [arm.name for arm in planned.arms] == [arm["arm"] for arm in reference.conclusions["arms"]]
    assert len(planned.units) == reference.conclusions["counts"]["n"]
    truths = {(unit.arm, unit.injection, unit.repeat): unit.truth for unit in planned.units}
    for kept in reference.fingerprint.recoveries:
        assert truths[kept.arm, kept.injection, kept.repeat] == pytest.approx(kept.truth)


def test_the_analytic_coverage_of_a_mean_has_its_known_values(draw):
    assert [draw.expected_coverage(k, "mean") for k in (4, 8, 32)] == pytest.approx([0.755, 0.846, 0.889], abs=5e-4)


@pytest.mark.parametrize(("segments", "average"), [(16, "mean"), (15, "median"), (16, "median")])
def test_the_analytic_variance_is_that_of_the_simulated_estimates(draw, segments, average):
    noise = np.random.default_rng(0).standard_normal((segments, 400_000)).view(complex)
    ratio = estimated_psd(noise, average, duration=4)
    assert draw.error_variance(segments, average) == pytest.approx(np.mean(ratio**-2) / np.mean(1 / ratio), rel=0.005)


@pytest.mark.slow
def test_leaving_out_higher_modes_shifts_the_spin_as_the_full_fit_says(rerun):
    results = rerun("higher_modes")
    assert results.table("arms").set_index("arm").verdict["modes=left_out"] == "fail"
    shifts = results.table("shifts").query("parameter == 'chi_eff'")
    assert shifts.shift_sigma.abs().max() > 2
    assert shifts.fitted_sigma.tolist() == pytest.approx(shifts.shift_sigma.tolist(), rel=0.2, abs=0.25)


@pytest.mark.slow
def test_calibration_errors_cost_a_loud_signal_its_coverage_unless_they_are_marginalised(rerun):
    """Against the arm with no error, since at a fixed truth even that need not cover 90% of the time."""
    results = rerun("calibration")
    failing = results.table("arms").query("verdict == 'fail'").arm
    assert set(failing) >= {f"calibration=ignored+network_snr={snr}" for snr in (100, 200)}
    assert failing.str.contains("ignored").all()
    assert results.table("diagnoses").outcome.str.startswith("supported: coverage").any()
    mass = results.table("closure_contrasts").query("stratum == 'all' and parameter == 'chirp_mass'")
    ignored, marginalised = (
        mass.set_index("arm").loc[f"calibration={level}+network_snr=200"] for level in ("ignored", "marginalised")
    )
    assert ignored.lost > ignored.gained
    assert ignored.mcnemar_p < 0.05 < marginalised.mcnemar_p


@pytest.mark.slow
def test_coverage_under_an_estimated_psd_follows_the_analytic_curve(rerun, draw):
    coverage = rerun("estimated_psd").table("coverage").set_index("arm")
    coverage = coverage.query("stratum == 'all' and level == 0.9 and parameter == 'chirp_mass'")
    for arm, row in coverage.iterrows():
        plain = re.fullmatch(r"psd=(mean|median)_(\d+)", arm)
        expected = draw.expected_coverage(int(plain[2]), plain[1]) if plain else 0.9
        assert stats.binomtest(row.covered, row.n, expected).pvalue > 0.01 / len(coverage), arm
