import json
import shutil

import pytest
from ruamel.yaml import YAML

from chirpcheck import api
from chirpcheck.artifacts.paths import data_path
from chirpcheck.artifacts.plan import Batch, Plan
from chirpcheck.report.terminal.results import print_results
from chirpcheck.stages import plan as planning
from chirpcheck.stages import report, residual, summarise


def contents(root, *patterns):
    return {path.name: path.read_bytes() for pattern in patterns for path in root.glob(pattern)}


def test_measurements_and_summaries_repeat_to_the_byte(zero_noise_results, tmp_path):
    copy = shutil.copytree(
        zero_noise_results, tmp_path / "copy", ignore=shutil.ignore_patterns("measurements", "tables")
    )
    for batch in sorted((copy / "batches").iterdir(), reverse=True):
        work = Batch.model_validate_json((batch / "residual.json").read_bytes())
        (batch / "residual.json").write_text(work.model_copy(update={"units": work.units[::-1]}).model_dump_json())
        residual.run(batch / "residual.json", copy)
    shutil.rmtree(copy / "posteriors")
    summarise.run(copy)
    patterns = ("measurements/*", "tables/*", "summary.json")
    assert contents(copy, *patterns) == contents(zero_noise_results, *patterns)


def test_sampled_and_derived_parameters_are_estimated(zero_noise_results):
    estimates = api.load(zero_noise_results).table("estimates").query("arm == 'control'").set_index("parameter")
    assert {"chi_1", "ra", "mass_1_source", "chi_eff", "log_likelihood"} <= set(estimates.index)
    assert estimates.truth["chi_eff"] == pytest.approx(-0.4 / 1.4)
    assert estimates.information_gain["chirp_mass"] > 3


def test_users_words_stay_text(zero_noise_results, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    print_results(zero_noise_results)
    printed = capsys.readouterr().out
    assert "<b>[bold]$(id)" in printed
    assert "waveform=[red]other" in printed
    assert "\x1b[2J" not in printed


def test_a_campaign_in_which_all_failed_gives_the_first_cause(planned, capsys):
    plan, root = planned()
    residual.run(root / "batches/00000/residual.json", root)
    summarise.run(root)
    print_results(root)
    (row,) = api.load(root).table("recoveries").itertuples()
    assert row.status == "failed"
    assert str(data_path(plan.units[0].data_key)) in row.reason
    assert "0 of 1 recoveries finished" in capsys.readouterr().out


def test_a_real_event_gets_estimates_and_no_verdict(shared, run_stages, tmp_path, capsys):
    planning.run(shared / "campaigns/gw150914.yaml", None, set(), "lock", tmp_path)
    results = api.load(run_stages(tmp_path))
    results.show()
    estimates = results.table("estimates").set_index("parameter")
    assert 28 < estimates["median"]["chirp_mass"] < 33
    assert estimates[["truth", "rank", "z"]].isna().all(axis=None)
    assert results.table("bias").empty
    assert results.table("residuals").query("statistic == 'power' and band == 'all'").value.between(0.8, 1.3).all()
    assert "chirp_mass" in capsys.readouterr().out


def test_a_recovery_below_the_cut_is_not_a_failure(planned, run_stages):
    recover = {
        "waveform": "IMRPhenomXAS",
        "prior": "aligned.prior",
        "min_matched_filter_snr": 30,
        "sampler": {"ess": 100},
    }
    _, root = planned({"network_snr": 15}, control={"inject": {"waveform": "IMRPhenomXAS"}, "recover": recover})
    counts = api.load(run_stages(root)).summary["counts"]
    assert (counts["not_selected"], counts["failed"]) == (1, 0)


@pytest.mark.parametrize("kept", range(3))
def test_a_sample_that_leaves_arms_empty_is_summarised_and_reported(zero_noise_results, tmp_path, kept):
    copy = shutil.copytree(zero_noise_results, tmp_path / "copy")
    plan = Plan.model_validate_json((copy / "inputs/plan.json").read_bytes())
    sampled = plan.model_copy(update={"units": plan.units[kept : kept + 1], "sample": 1})
    (copy / "inputs/plan.json").write_text(sampled.model_dump_json())
    summarise.run(copy)
    report.run(copy)
    print_results(copy)
    assert list(api.load(copy).table("recoveries").arm) == [plan.units[kept].arm]
    assert "1 of 1" in (copy / "report.html").read_text()


def test_an_events_differences_leave_out_what_the_families_define_differently(shared, run_stages, tmp_path):
    campaign = YAML(typ="safe").load(shared / "campaigns/gw150914.yaml")
    campaign["control"]["recover"] |= {
        "prior": str(shared / "campaigns/aligned_1200mpc.prior"),
        "sampler": {"ess": 300},
    }
    heavier = {"waveform": "IMRPhenomD", "prior": {"chirp_mass": "Uniform(32, 40)"}}
    text = json.dumps(campaign | {"factors": {"model": {"other": {"recover": heavier}}}})
    (tmp_path / "event.yaml").write_text(text.replace("../data", str(shared / "data")))
    planning.run(tmp_path / "event.yaml", None, set(), "lock", tmp_path / "results")
    results = api.load(run_stages(tmp_path / "results"))
    differences = {row["parameter"]: row for row in results.summary["differences"]}
    assert differences["chirp_mass"]["widths"] > 1
    assert differences["chirp_mass"]["wasserstein"] == pytest.approx(differences["chirp_mass"]["widths"], rel=0.05)
    assert not {"phase", "geocent_time"} & set(results.table("divergences").parameter)
    assert {"phase", "geocent_time"} <= {row["parameter"] for row in results.summary["unjudged"]}
