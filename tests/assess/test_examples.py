"""The campaigns in examples/diagnosis, with real recoveries."""

import pytest

from chirpcheck import api
from chirpcheck.stages import plan

PLANTED = ["waveform", "calibration", "narrow", "sampler", "edge", "physics"]


@pytest.fixture
def run(run_stages, tmp_path):
    def run(campaign):
        root = tmp_path / "results"
        existing = {str(path.relative_to(root)) for path in root.glob("*/*")}
        plan.run(campaign, None, existing, "lock", root)
        return api.load(run_stages(root))

    return run


@pytest.mark.parametrize("name", [*PLANTED, "clean", "linear"])
def test_each_example_plans(repository, tmp_path, name):
    assert plan.run(repository / f"examples/diagnosis/{name}.yaml", None, set(), "lock", tmp_path).units


@pytest.mark.slow
@pytest.mark.parametrize("cause", PLANTED)
def test_a_planted_cause_is_diagnosed_and_its_follow_up_supports_it(repository, chirpcheck, run, tmp_path, cause):
    first = run(repository / f"examples/diagnosis/{cause}.yaml")
    assert list(first.table("diagnoses").code) == [cause]
    assert chirpcheck("follow-up", first.folder, cwd=tmp_path).returncode == 0
    (diagnosis,) = run(tmp_path / "follow-up.yaml").table("diagnoses").itertuples()
    assert diagnosis.code == cause
    assert diagnosis.outcome.startswith("supported")


@pytest.mark.slow
def test_a_clean_campaign_gets_no_diagnosis(repository, run):
    results = run(repository / "examples/diagnosis/clean.yaml")
    assert results.verdict != "fail"
    assert results.table("diagnoses").empty


@pytest.mark.slow
def test_the_linear_prediction_holds_for_loud_shifts_of_one_to_two_widths(repository, run):
    shifts = run(repository / "examples/diagnosis/linear.yaml").table("shifts")
    rows = shifts[(shifts.parameter == "chirp_mass") & shifts.shift_sigma.abs().between(1, 2) & (shifts.injection < 4)]
    assert len(rows) >= 3
    assert list(rows.predicted) == pytest.approx(list(rows["shift"]), rel=0.2)
