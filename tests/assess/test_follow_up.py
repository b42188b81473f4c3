import json

import pytest

from chirpcheck import api
from chirpcheck.assess.design import design_of
from chirpcheck.assess.diagnosis.follow_up import follow_up_campaign
from chirpcheck.assess.diagnosis.remedies import remedies, settings_of
from chirpcheck.campaign.dump import campaign_yaml
from chirpcheck.stages import plan as planning

GLITCH = {"kind": "blip", "detector": "L1", "snr": 10, "offset": -0.05}
OTHER = {"chirp_mass": 30, "mass_ratio": 0.8, "chi_1": 0, "chi_2": 0, "theta_jn": 0.6, "psi": 1.1, "phase": 1.3}
OTHER |= {"ra": 1.0, "dec": 0.2, "luminosity_distance": 900}


def keys(plan, arm):
    return [(unit.data_key, unit.posterior_key, unit.measurement_key) for unit in plan.units if unit.arm == arm]


@pytest.mark.parametrize(
    ("code", "level"),
    [
        ("waveform", {"inject": {"waveform": "IMRPhenomD"}}),
        ("waveform", {"inject": {"waveform": "IMRPhenomXHM"}}),
        ("calibration", {"inject": {"calibration": "drawn"}}),
        ("calibration", {"inject": {"calibration": {"amplitude": 1.3}}, "recover": {"calibration": "marginalised"}}),
        ("narrow", {"recover": {"psd": {"estimate": "mean", "segments": 4}}}),
        ("noise", {"inject": {"noise": {"glitch": GLITCH, "drift": 0.2, "lines": [{"frequency": 60, "snr": 9}]}}}),
        ("sampler", {"recover": {"refine": False, "sampler": {"name": "dynesty", "nlive": 50, "walks": 2}}}),
        ("edge", {"recover": {"prior": {"mass_ratio": "PowerLaw(1, 0.4, 1)"}}}),
        ("physics", {"inject": {"waveform": "IMRPhenomXHM"}}),
        ("overlap", {"inject": {"overlap": [OTHER]}}),
        ("waveform", {"inject": {"parameters": {"dchi_3": 0.1}}}),
        ("prior", {"recover": {"prior": {"mass_ratio": "PowerLaw(4, 0.125, 1)"}}}),
    ],
)
def test_a_follow_up_plans_as_it_stands_on_the_same_noise(planned, code, level):
    control = {
        "inject": {"waveform": "IMRPhenomXAS"},
        "recover": {"waveform": "IMRPhenomXAS", "prior": "aligned.prior"},
    }
    factors = {"a": {"x": level}, "b": {"y": {"recover": {"sampler": {"ess": 300}}}}}
    before, root = planned(control=control, factors=factors, design="crossed", repeats=2)
    row = {"arm": "a=x+b=y", "code": code, "parameter": "mass_ratio", "wider_bound": 0.2}
    (root / "inputs/next.yaml").write_text(campaign_yaml(follow_up_campaign(before, [row])))
    after = planning.run(root / "inputs/next.yaml", None, set(), "lock", root / "next")

    assert keys(after, "crossed=a_x_b_y") == keys(before, "a=x+b=y")
    assert len({(unit.repeat, unit.seed("noise", "H1")) for unit in (*before.units, *after.units)}) == 2
    diagnosed = design_of(before).arms[-1]
    for remedy in remedies(code, diagnosed, "mass_ratio", 0.2):
        assert settings_of(remedy.change(diagnosed.settings)) in map(settings_of, after.arms)


@pytest.mark.parametrize("sampler", [{"name": "dynesty", "walks": 2}, {"name": "nessai_importance", "nlive": 100}])
def test_a_follow_up_can_change_the_controls_own_sampler(planned, sampler):
    recover = {"waveform": "IMRPhenomXAS", "prior": "aligned.prior", "sampler": sampler}
    factors = {"s": {"again": {"recover": {"sampler": {"seed": 1}}}}}
    before, root = planned(control={"inject": {"waveform": "IMRPhenomXAS"}, "recover": recover}, factors=factors)
    row = {"arm": "s=again", "code": "sampler", "parameter": "chi_1", "wider_bound": None}
    (root / "inputs/next.yaml").write_text(campaign_yaml(follow_up_campaign(before, [row])))
    after = planning.run(root / "inputs/next.yaml", None, set(), "lock", root / "next")
    twins = {arm.name.removeprefix("test_sampler="): arm.twin for arm in design_of(after).arms}
    assert twins["longer_run"] == "test_sampler=longer_run_reference"
    assert twins["other_algorithm"] == "test_sampler=longer_run"


def test_another_code_is_held_against_our_sampler_and_followed_up_with_it(planned):
    recover = {"waveform": "IMRPhenomXAS", "prior": "aligned.prior", "engine": "bilby"}
    before, root = planned(control={"inject": {"waveform": "IMRPhenomXAS"}, "recover": recover})
    row = {"arm": "control", "code": "engine", "parameter": "chi_1", "wider_bound": None}
    (root / "inputs/next.yaml").write_text(campaign_yaml(follow_up_campaign(before, [row])))
    after = planning.run(root / "inputs/next.yaml", None, set(), "lock", root / "next")
    assert [(arm.engine, arm.twin) for arm in design_of(after).arms] == [("bilby", after.arms[1].name), (None, None)]
    batches = [json.loads(path.read_text()) for path in sorted((root / "next/batches").glob("*/batch.json"))]
    assert [(batch["engine"], batch["recover"]) for batch in batches] == [(False, 1), (True, 1)]


@pytest.mark.parametrize(("injected", "offered"), [("IMRPhenomXHM", True), ("IMRPhenomD", False)])
def test_missing_modes_are_followed_up_by_putting_them_in(planned, injected, offered):
    design = design_of(planned(factors={"w": {"x": {"inject": {"waveform": injected}}}})[0]).arms[1]
    changed = [remedy.change(design.settings) for remedy in remedies("waveform", design, "chirp_mass", None)]
    assert any(arm.analysis.recover.waveform[0].approximant == injected for arm in changed) == offered


def test_a_gain_with_no_envelope_is_told_to_get_one(planned, run_stages):
    detectors = {name: {"asd": "aLIGO_O4_high_asd.txt"} for name in ("H1", "L1")}
    factors = {"calibration": {"gain": {"inject": {"calibration": {"amplitude": 1.5}}}}}
    _, root = planned({"network_snr": 30}, detectors=detectors, factors=factors)
    (diagnosis,) = api.load(run_stages(root)).table("diagnoses").itertuples()
    assert diagnosis.follow_up.startswith("Give each detector an envelope")
    assert diagnosis.outcome == "untested"  # the control lacks the error, but it defined the symptom


def test_the_command_writes_a_campaign_that_reuses_the_recoveries(chirpcheck, zero_noise_results, tmp_path):
    written = chirpcheck("follow-up", zero_noise_results, "--arm", "waveform=[red]other", cwd=tmp_path)
    assert written.returncode == 0, written.stderr
    after = planning.run(tmp_path / "follow-up.yaml", None, set(), "lock", tmp_path / "next")
    reused = {
        unit.arm for unit in after.units if (zero_noise_results / f"posteriors/{unit.posterior_key}.parquet").exists()
    }
    assert reused == {"control", "waveform=[red]other"}
    assert "test_waveform=other_family" in [arm.name for arm in after.arms]


def test_the_command_keeps_an_edited_file(chirpcheck, zero_noise_results, tmp_path):
    (tmp_path / "follow-up.yaml").write_text("mine")
    refused = chirpcheck("follow-up", zero_noise_results, cwd=tmp_path)
    assert (refused.returncode, (tmp_path / "follow-up.yaml").read_text()) == (2, "mine")


def test_the_command_names_what_is_wrong(chirpcheck, zero_noise_results, tmp_path):
    for arguments, message in (
        ([tmp_path], "finished run"),
        ([zero_noise_results, "--arm", "control"], "no diagnosis"),
    ):
        refused = chirpcheck("follow-up", *arguments, cwd=tmp_path)
        assert refused.returncode == 2
        assert message in " ".join(refused.stderr.split())
