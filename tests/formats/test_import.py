import re

import numpy as np
import pytest
from ruamel.yaml import YAML

from chirpcheck.artifacts.observation import Observation
from chirpcheck.campaign.load import load_campaign
from chirpcheck.formats.priors.reader import load_prior
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.physics.band import band_bins, band_frequencies
from chirpcheck.planning.build import build_plan
from chirpcheck.planning.imported.write import write_campaign
from chirpcheck.simulate.unit import unit_psd, unit_strain

LEAST = "detectors = [H1, V1]\nprior-file = a.prior\ngaussian-noise = True\ninjection = True\n"


@pytest.fixture
def imported(shared, tmp_path):
    def run(name):
        write_campaign(shared / "data/bilby_pipe_ini" / name, tmp_path / "campaign.yaml", [shared / "data"])
        return load_campaign(tmp_path / "campaign.yaml").campaign, (tmp_path / "campaign.yaml").read_text()

    return run


@pytest.fixture
def convert(tmp_path, capsys):
    def run(text):
        (tmp_path / "a.ini").write_text(text)
        write_campaign(tmp_path / "a.ini")
        printed = capsys.readouterr().out
        return YAML(typ="safe").load(printed), printed

    return run


def test_an_event(imported, tmp_path):
    campaign, text = imported("GW150914.ini")
    assert (campaign.segment.trigger_time, campaign.segment.f_high) == (1126259462.4, 1023.88)
    assert campaign.detectors["L1"].psd.endswith("l1_psd.txt")
    assert "L-L1" in str(campaign.event["L1"])
    priors = load_prior(campaign.control.recover.prior, tmp_path, 0, "Planck15")
    assert (len(priors), priors["chirp_mass"].maximum) == (17, 31)
    assert "Not carried over:\n#   nact = '5'" in text


def test_draws_from_a_prior(imported):
    campaign, _ = imported("bbh_injection.ini")
    assert (campaign.injections.from_prior, campaign.control.recover.sampler.nlive) == (3, 1000)


def test_a_pp_test_with_another_sampler(imported):
    campaign, text = imported("precessing_spins_pp_test.ini")
    assert (campaign.injections.first, campaign.seed, campaign.segment.sample_rate) == (100, 1234, 2048)
    assert campaign.control.inject.waveform.approximant == "IMRPhenomXPHM"
    assert "'aspire': nessai is used" in text
    assert campaign.injections.drawn_from_prior
    assert "To correct" not in text


def test_a_table_that_does_not_follow_the_prior_makes_no_pp_test(convert, shared, tmp_path):
    prior = (shared / "data/priors/precessing_spins.prior").read_text().replace("maximum=35", "maximum=50")
    (tmp_path / "a.prior").write_text(prior)
    table = shared / "data/injections/precessing_spins_injections.json"
    campaign, text = convert(f"{LEAST}injection-file = {table}\nn-simulation = 100")
    assert campaign["injections"] == {"table": str(table.resolve()), "first": 100}
    assert "make no PP test, since the table's chirp_mass does not follow the prior" in text


def test_what_plan_would_refuse_is_listed(convert, tmp_path):
    (tmp_path / "a.prior").write_text("chirp_mass = Uniform(20, 40)")
    assert (
        "To correct before it runs:\n#   control.recover.prior: the prior does not fix the masses" in convert(LEAST)[1]
    )


def test_zero_noise_with_a_named_prior_gets_a_segment_that_holds_it(imported, tmp_path):
    campaign, text = imported("zero_noise_with_signal.ini")
    assert campaign.injections.points[0]["chirp_mass"] == pytest.approx(17.051545)
    assert campaign.control.inject.noise.kind == "zero"
    assert "maximum=45" in campaign.control.recover.prior.changes["chirp_mass"]
    assert campaign.segment.duration == 8
    assert "duration = 4 is too short" in text
    assert len(build_plan(load_campaign(tmp_path / "campaign.yaml"), tmp_path / "inputs", "").units) == 1


def test_a_model_gets_only_the_options_that_it_reads(convert):
    campaign, text = convert(
        LEAST + "waveform-approximant = imrphenomxphm\ninjection-waveform-approximant = SpinTaylorT4\n"
        "minimum-frequency = {H1: 20, V1: 30, waveform: 13.33}\nwaveform-arguments-dict = {PhenomXPrecVersion: 102}"
    )
    control = campaign["control"]
    assert control["recover"]["waveform"] == {
        "approximant": "IMRPhenomXPHM",
        "f_start": 13.33,
        "options": {"PhenomXPrecVersion": 102},
    }
    assert control["inject"]["waveform"]["options"] == {"PNAmplitudeOrder": 0}
    assert "SpinTaylorT4 is the same without: PhenomXPrecVersion." in text


def test_no_validators_words_reach_the_user(convert):
    text = convert(LEAST + "sampler-kwargs = {nlive: 5}\nmode-array = [[1, 1], [1, -1]]")[1]
    assert "#   control.recover.sampler.nlive: found 5; it should be greater than or equal to 50" in text
    assert "Value error" not in text


def in_zero_noise(ini, folder, lines):
    """The same configuration for both codes, but for the lines that are replaced."""
    lines = {"gaussian-noise": "False", "zero-noise": "True", "distance-marginalization": "False"} | lines
    text = re.sub(rf"(?m)^({'|'.join(lines)}) *=.*\n", "", ini.read_text())
    (folder / "zero.ini").write_text(text + "".join(f"\n{key} = {value}" for key, value in lines.items()) + "\n")
    return folder / "zero.ini"


def differences_from_bilby_pipe(ini, index, parse_with_bilby_pipe):
    """Of the strain and the PSD, as fractions, and of the log likelihood ratio at the truth and beside it."""
    from bilby_pipe.data_generation import DataGenerationInput

    arguments = parse_with_bilby_pipe(ini)
    arguments.idx, arguments.trigger_time, arguments.conda_env = index, arguments.trigger_time or 0, None
    theirs = DataGenerationInput(arguments, [])
    write_campaign(ini, ini.with_suffix(".yaml"))
    inputs = ini.parent / "inputs"
    plan = build_plan(load_campaign(ini.with_suffix(".yaml")), inputs, "")
    arm, unit = plan.arms[0], plan.units[index]
    strain, psd, bins = unit_strain(arm, unit, inputs), unit_psd(arm, unit, inputs), band_bins(arm.analysis.segment)
    found = {"strain": 0.0, "psd": 0.0}
    for detector in theirs.interferometers:
        name, used = detector.name, detector.frequency_mask[bins]
        weight = detector.amplitude_spectral_density_array[bins]
        gap = np.linalg.norm((strain[name] - detector.frequency_domain_strain[bins]) / weight)
        found["strain"] = max(found["strain"], gap / np.linalg.norm(strain[name] / weight))
        found["psd"] = max(found["psd"], np.abs(psd[name][used] / weight[used] ** 2 - 1).max())
    columns = (np.array(list(each.values())) for each in (strain, psd))
    ours = ExactLikelihood(
        Observation(tuple(strain), band_frequencies(arm.analysis.segment), *columns), arm.analysis, inputs
    )
    likelihood = theirs.likelihood
    for name, turn in (("at the truth", 0.0), ("beside it", 0.3)):
        psi = {"psi": unit.truth["psi"] + turn}
        expected = likelihood.log_likelihood_ratio(theirs.injection_parameters | psi)
        found[name] = abs(ours.log_likelihood_ratio(unit.truth | psi) - expected)
    return found | {"log likelihood ratio": expected}


@pytest.mark.parametrize("name", ["zero_noise_with_signal", "precessing_spins_pp_test", "bbh_injection"])
def test_the_data_and_likelihood_are_those_of_bilby_pipes_own_generation(
    shared, tmp_path, monkeypatch, parse_with_bilby_pipe, name
):
    from bilby_pipe.create_injections import create_injection_file

    monkeypatch.chdir(tmp_path)
    data = shared / "data"
    lines = {"duration": 8}  # the 4s prior needs it
    if name == "bbh_injection":
        lines = {"prior-file": data / "priors/bbh_injection.prior", "injection-file": "drawn.dat"}
        create_injection_file(
            "drawn.dat",
            3,
            prior_file=str(lines["prior-file"]),
            trigger_time=0,
            generation_seed=1,
            default_prior="BBHPriorDict",
        )
    elif name == "precessing_spins_pp_test":
        lines = {"prior-file": data / "priors/precessing_spins.prior"}
        lines["injection-file"] = data / "injections/precessing_spins_injections.json"
    ini = in_zero_noise(data / f"bilby_pipe_ini/{name}.ini", tmp_path, lines)
    found = differences_from_bilby_pipe(ini, 0 if "duration" in lines else 2, parse_with_bilby_pipe)
    assert found["psd"] < 1e-12
    assert found["strain"] < 1e-4  # PyCBC and bilby place the detectors a little differently
    assert max(found["at the truth"], found["beside it"]) < 1e-3 < abs(found["log likelihood ratio"])


def test_a_label_stays_text(convert):
    label = "x: [y] &z *w $(id)"
    assert convert(f"{LEAST}label = {label}")[0]["name"] == label


def test_an_existing_campaign_is_not_overwritten(chirpcheck, tmp_path):
    (tmp_path / "a.ini").write_text(LEAST)
    (tmp_path / "mine.yaml").write_text("mine")
    result = chirpcheck("import", tmp_path / "a.ini", "--output", tmp_path / "mine.yaml")
    assert (result.returncode, (tmp_path / "mine.yaml").read_text()) == (2, "mine")


def test_the_campaign_is_printed_as_utf_8_in_any_locale(chirpcheck, tmp_path):
    (tmp_path / "a.ini").write_text(f"{LEAST}label = Zoë", encoding="utf-8")
    assert "name: Zoë" in chirpcheck("import", tmp_path / "a.ini", env={"PYTHONIOENCODING": "ascii"}).stdout
