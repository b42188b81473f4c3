import pytest
from ruamel.yaml import YAML

from chirpcheck.campaign.load import load_campaign
from chirpcheck.commands.import_ini import import_ini
from chirpcheck.errors import InputError
from chirpcheck.formats.priors.reader import load_prior
from chirpcheck.planning.build import build_plan

LEAST = "detectors = [H1, V1]\nprior-file = a.prior\ngaussian-noise = True\ninjection = True\n"


@pytest.fixture
def imported(shared, tmp_path):
    def run(name):
        import_ini(shared / "data/bilby_pipe_ini" / name, tmp_path / "campaign.yaml", [shared / "data"])
        return load_campaign(tmp_path / "campaign.yaml").campaign, (tmp_path / "campaign.yaml").read_text()

    return run


@pytest.fixture
def convert(tmp_path, capsys):
    def run(text):
        (tmp_path / "a.ini").write_text(text)
        import_ini(tmp_path / "a.ini")
        printed = capsys.readouterr().out
        return YAML(typ="safe").load(printed), printed

    return run


def test_an_event(imported, tmp_path):
    campaign, text = imported("GW150914.ini")
    assert (campaign.segment.trigger_time, campaign.segment.f_high) == (1126259462.4, 1023.88)
    assert campaign.detectors["L1"].psd.endswith("l1_psd.txt")
    assert "L-L1" in campaign.event["L1"]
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
    assert campaign.control.recover.prior.file.endswith("4s.prior")
    assert campaign.segment.duration == 8
    assert "duration = 4 is too short" in text
    assert len(build_plan(load_campaign(tmp_path / "campaign.yaml"), tmp_path / "inputs", "").units) == 1


def test_waveform_and_calibration_settings_are_carried(convert):
    campaign, text = convert(
        LEAST + "deltaT: 0.5\nminimum_frequency = {'H1': 20, 'V1': 30}  # Hz\nwaveform-approximant=IMRPhenomXHM\n"
        "injection-waveform-approximant = SEOBNRv4HM\nmode-array = [[2, 2], [3, 3]]\ntukey-roll-off = 1\n"
        "waveform-arguments-dict = {PhenomXHMReleaseVersion: 122019}\ncalibration-model = CubicSpline\n"
        "spline-calibration-envelope-dict = {H1: h.txt,\n V1: v.txt}\ncalibration-correction-type = {V1: data}"
    )
    recover = campaign["control"]["recover"]
    assert recover["waveform"]["modes"] == [[2, 2], [3, 3]]
    assert recover["waveform"]["options"] == {"PhenomXHMReleaseVersion": 122019}
    assert recover["prior"]["geocent_time"] == "Uniform(minimum=-0.25, maximum=0.25)"
    assert recover["calibration"] == {"kind": "marginalised", "nodes": 5}
    assert campaign["control"]["inject"]["waveform"]["approximant"] == "SEOBNRv4HM"
    assert (campaign["detectors"]["V1"]["envelope_corrects"], campaign["segment"]["f_low"]) == ("data", 30)
    assert all(words in text for words in ("30 Hz is used", "tukey-roll-off = '1'", "h.txt was not found"))


def test_a_label_stays_text(convert):
    label = "x: [y] &z *w $(id)"
    assert convert(f"{LEAST}label = {label}")[0]["name"] == label


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("duration = four", "line 5: duration is 'four'"),
        ("psd-dict = {H1: a.txt", "line 5: a bracket"),
        ("injection = False", "line 5: .*another value"),
        ("some words", "line 5: 'some words' is not a setting"),
    ],
)
def test_a_wrong_line_is_named(convert, line, message):
    with pytest.raises(InputError, match=message):
        convert(LEAST + line)


def test_an_existing_campaign_is_not_overwritten(chirpcheck, tmp_path):
    (tmp_path / "a.ini").write_text(LEAST)
    (tmp_path / "mine.yaml").write_text("mine")
    result = chirpcheck("import", tmp_path / "a.ini", "--output", tmp_path / "mine.yaml")
    assert (result.returncode, (tmp_path / "mine.yaml").read_text()) == (2, "mine")


def test_the_campaign_is_printed_as_utf_8_in_any_locale(chirpcheck, tmp_path):
    (tmp_path / "a.ini").write_text(f"{LEAST}label = Zoë", encoding="utf-8")
    assert "name: Zoë" in chirpcheck("import", tmp_path / "a.ini", env={"PYTHONIOENCODING": "ascii"}).stdout
