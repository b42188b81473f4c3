import pytest

from chirpcheck.assess.design import design_of

RECOVER = {"waveform": "IMRPhenomXAS", "prior": "aligned.prior"}
LEVELS = {
    "zero": {"inject": {"noise": "zero"}},
    "modes": {"inject": {"waveform": "IMRPhenomXHM"}},
    "modes_zero": {"inject": {"waveform": "IMRPhenomXHM", "noise": "zero"}},
    "modes_both": {"inject": {"waveform": "IMRPhenomXHM"}, "recover": {"waveform": "IMRPhenomXHM"}},
    "family": {"inject": {"waveform": "IMRPhenomD"}},
    "drawn": {"inject": {"calibration": "drawn"}},
    "marginalised": {"inject": {"calibration": "drawn"}, "recover": {"calibration": "marginalised"}},
    "cautious": {"recover": {"calibration": "marginalised"}},
    "narrow_prior": {"recover": {"prior": {"chi_1": "Uniform(-0.4, 0.4)"}}},
    "reseeded": {"recover": {"sampler": {"seed": 1}}},
    "loud": {"inject": {"parameters": {"network_snr": 50}}},
    "truth_cut": {"inject": {"min_optimal_snr": 10}},
    "data_cut": {"recover": {"min_matched_filter_snr": 10}},
}


@pytest.fixture(scope="module")
def arms(planned):
    control = {"inject": {"waveform": "IMRPhenomXAS"}, "recover": RECOVER}
    plan, _ = planned(injections={"from_prior": 3}, control=control, factors={"f": LEVELS})
    return {arm.name.removeprefix("f="): arm for arm in design_of(plan).arms}


@pytest.mark.parametrize(
    ("name", "ensemble", "closure", "mismatches", "withheld"),
    [
        ("control", "prior-predictive", None, "", ""),
        ("zero", "zero noise", None, "", ""),
        ("modes", "prior-predictive", "control", "waveform", ""),
        ("modes_zero", "zero noise", "f=zero", "waveform", ""),
        ("modes_both", "prior-predictive", None, "", ""),
        ("family", "prior-predictive", "control", "waveform", "phase geocent_time log_likelihood"),
        ("drawn", "prior-predictive", "control", "calibration", ""),
        ("marginalised", "prior-predictive", "control", "", ""),
        ("cautious", "prior-predictive", "f=marginalised", "calibration", "log_likelihood"),
        ("narrow_prior", "fixed truth", "control", "", ""),
        ("loud", "selected on the truth", None, "", ""),
        ("truth_cut", "selected on the truth", "control", "", ""),
        ("data_cut", "selected on the data", "control", "", ""),
    ],
)
def test_each_arm_knows_what_it_is(arms, name, ensemble, closure, mismatches, withheld):
    arm = arms[name]
    assert (arm.ensemble, arm.closure) == (ensemble, closure)
    assert (arm.mismatches, set(arm.withheld)) == (set(mismatches.split()), set(withheld.split()))


def test_only_a_change_of_sampler_makes_a_twin(arms):
    assert {name: arm.twin for name, arm in arms.items() if arm.twin} == {"reseeded": "control"}


def test_closure_says_that_it_does_not_test_the_waveform(arms):
    assert "does not test waveform accuracy" in " ".join(arms["control"].notes)
    assert "does not test waveform accuracy" not in " ".join(arms["family"].notes)
