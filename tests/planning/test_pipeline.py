"""Injections that need real files, through `chirpcheck run`."""

import json

import pytest

pytestmark = pytest.mark.slow
QUICK = {"sampler": {"ess": 300}}


@pytest.fixture
def run(chirpcheck, tmp_path):
    """Runs a campaign, and returns a function that queries its store."""

    def query(sql):
        return json.loads(chirpcheck("sql", tmp_path / "results", sql, "--format", "json").stdout)

    def run(campaign):
        finished = chirpcheck("run", campaign, "--outdir", tmp_path / "results", cwd=tmp_path)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return query

    return run


def assert_recovered(query, count, snr):
    recoveries = query("select status, optimal_snr from recoveries")
    assert [row["status"] in ("ok", "flagged") for row in recoveries] == [True] * count
    assert [row["optimal_snr"] for row in recoveries] == pytest.approx([snr] * count, rel=1e-6)
    errors = query("select (mean - truth) / sd as z, sd / truth as width from estimates where parameter = 'chirp_mass'")
    assert [abs(row["z"]) < 4 and row["width"] < 0.1 for row in errors] == [True] * count


def test_a_numerical_relativity_injection(run, write_campaign, nr_waveform, nr_point):
    prior = {"file": "a.prior", "chirp_mass": "Uniform(25, 65)"}
    point = nr_point | {"theta_jn": 0.4}
    campaign = write_campaign(point, {"waveform": nr_waveform}, QUICK | {"prior": prior}, repeats=3)
    assert_recovered(run(campaign), 3, 20)


def test_injections_into_real_o1_noise(run, write_campaign, shared, o1_strain):
    detectors = {name: {"psd": shared / "data" / "psd" / f"{name.lower()}_psd.txt"} for name in o1_strain}
    campaign = write_campaign(
        inject={"noise": {"strain": o1_strain}},
        recover=QUICK | {"prior": {"file": "a.prior", "luminosity_distance": "PowerLaw(2, 50, 1500)"}},
        levels={"estimated": {"recover": {"psd": {"estimate": "mean", "segments": 4, "marginalise": True}}}},
        detectors=detectors,
        repeats=3,
    )
    assert_recovered(run(campaign), 6, 20)
