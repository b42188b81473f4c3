import math

import numpy as np
import pytest
from astropy.cosmology import WMAP9
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chirpcheck.errors import InputError
from chirpcheck.formats.injections.reader import read_injection_table
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.physics.binary import Conventions, standard_binary
from chirpcheck.physics.masses import mass_measures
from chirpcheck.physics.sites import SITES
from chirpcheck.planning.truths.overrides import overridden
from chirpcheck.simulate.signals import optimal_snr

TRIGGER = 1126259462.4
CONVENTIONS = Conventions(20.0, "Planck15")
PRECESSING = {"chi_1": None, "a_1": 0.7, "tilt_1": 1.2, "phi_12": 1.0, "phi_jl": 2.0}


def snr_of(observation):
    return optimal_snr(observation.strain, observation.psd, 4)


def with_parameters(**parameters):
    return {"inject": {"parameters": parameters}}


def test_draws_stay_when_there_are_more_and_obey_constraints(planned):
    prior = {"file": "a.prior", "mass_2": "Constraint(25, 100)"}
    few, many = (planned(injections={"from_prior": count}, recover={"prior": prior}) for count in (3, 400))
    assert few.plan.units == many.plan.units[:3]
    assert min(unit.truth["mass_2"] for unit in many.units()) >= 25
    assert not any(unit.outside_prior for unit in many.units())
    offsets = [unit.truth["geocent_time"] - TRIGGER for unit in many.units()]
    assert stats.kstest(offsets, stats.uniform(-0.1, 0.2).cdf).pvalue > 0.001


def test_only_untouched_draws_follow_the_prior(planned):
    levels = {
        "noise": {"inject": {"noise": {"drift": 0.1}}},
        "prior": {"recover": {"prior": {"chi_1": "Uniform(-0.1, 0.1)"}}},
        "loud": with_parameters(network_snr=30),
        "cut": {"inject": {"min_optimal_snr": 5}},
        "zero": {"inject": {"noise": "zero"}},
    }
    made = planned(injections={"from_prior": 12}, levels=levels).inject()
    assert [arm.truths_follow_prior for arm in made.plan.arms] == [True, True, False, False, False, True]
    for unit in made.units("prior"):
        assert unit.outside_prior == (("chi_1",) if abs(unit.truth["chi_1"]) > 0.1 else ())
    loud_enough = [snr_of(made.observation("zero", index)) >= 5 for index in range(12)]
    assert [unit.selected for unit in made.units("cut")] == loud_enough
    assert 0 < sum(loud_enough) < 12


def test_an_snr_becomes_a_distance_once(planned):
    levels = {
        "modes": {"inject": {"waveform": "IMRPhenomXHM"}},
        "band": {"segment": {"f_low": 30}},
        "gain": {"inject": {"calibration": {"amplitude": 1.05}}},
        "loud": with_parameters(network_snr=80),
        "edge": with_parameters(mass_ratio=0.1),
        "near": with_parameters(luminosity_distance=500),
    }
    made = planned(inject={"noise": "zero"}, levels=levels, repeats=3).inject()
    assert len(made.units()) == 1
    assert made.truth("modes") == made.truth("band") == made.truth("gain") == made.truth()
    for name, snr in {"control": 20, "gain": 21, "loud": 80, "edge": 20}.items():
        assert snr_of(made.observation(name)) == pytest.approx(snr, rel=1e-9)
    assert made.truth("edge")["chirp_mass"] == pytest.approx(made.truth()["chirp_mass"])
    assert made.units("edge")[0].outside_prior == ("mass_ratio",)
    assert made.truth("near")["luminosity_distance"] == 500


@pytest.mark.parametrize("distance", [{}, {"network_snr": None, "redshift": 0.3}])
def test_source_masses_use_the_campaigns_cosmology(planned, distance):
    point = {"mass_1": None, "mass_2": None, "mass_1_source": 30, "mass_2_source": 20} | distance
    made = planned(point=point, cosmology="WMAP9", inject={"noise": "zero"}).inject()
    redshift = made.truth()["mass_1"] / 30 - 1
    assert made.truth()["luminosity_distance"] == pytest.approx(WMAP9.luminosity_distance(redshift).value, rel=1e-5)
    assert redshift == pytest.approx(0.3) if distance else snr_of(made.observation()) == pytest.approx(20, rel=1e-5)


def test_an_offset_and_its_gps_time_are_one_injection(planned):
    offset, gps = (planned(point={"geocent_time": time}) for time in (0.03, TRIGGER + 0.03))
    assert offset.truth()["geocent_time"] == TRIGGER + 0.03
    assert offset.plan.units == gps.plan.units


def test_an_angle_is_turned_into_the_priors_range(planned):
    (unit,) = planned(point={"psi": 4.0, "ra": -1.0}).units()
    assert (unit.truth["psi"], unit.truth["ra"]) == pytest.approx((4 - math.pi, math.tau - 1))
    assert unit.outside_prior == ()


def test_a_grid_repeats_every_injection(planned):
    grid = {"chi_1": {"start": -0.9, "stop": 0.9, "steps": 3}, "luminosity_distance": [500, 1000]}
    units = planned(injections={"from_prior": 2, "grid": grid}).units()
    points = [(unit.truth["chi_1"], unit.truth["luminosity_distance"]) for unit in units]
    assert points == 2 * [(spin, distance) for spin in (-0.9, 0, 0.9) for distance in (500, 1000)]
    assert [bool(unit.outside_prior) for unit in units[:6]] == [True, True, False, False, True, True]
    assert len({round(unit.truth["chirp_mass"], 9) for unit in units}) == 2


@given(
    given_as=st.sampled_from([("mass_1", "mass_2"), ("chirp_mass", "mass_ratio"), ("total_mass", "mass_ratio")]),
    change=st.sampled_from([("mass_ratio", "chirp_mass"), ("chirp_mass", "mass_ratio"), ("mass_2", "mass_1")]),
    factor=st.floats(0.5, 1.5),
)
def test_a_changed_mass_keeps_its_partner(given_as, change, factor):
    masses, (changed, kept) = mass_measures(40.0, 20.0), change
    row = overridden({name: masses[name] for name in given_as}, {changed: factor * masses[changed]}, CONVENTIONS)
    binary = standard_binary(row, CONVENTIONS)
    binary["total_mass"] = binary["mass_1"] + binary["mass_2"]
    if changed == "mass_ratio" and "total_mass" in given_as:
        kept = "total_mass"
    assert (binary[changed], binary[kept]) == pytest.approx((factor * masses[changed], masses[kept]))


def test_a_changed_spin_keeps_its_other_part(planned):
    levels = {"size": with_parameters(a_1=0.2), "along": with_parameters(chi_1=0), "tilt": with_parameters(tilt_1=0.5)}
    made = planned(point=PRECESSING, inject={"waveform": "IMRPhenomXP"}, levels=levels)
    found = [(made.truth(name)["a_1"], made.truth(name)["tilt_1"]) for name in levels]
    np.testing.assert_allclose(found, [(0.2, 1.2), (0.7 * math.sin(1.2), math.pi / 2), (0.7, 0.5)])
    assert made.units()[0].outside_prior == ("tilt_1",)


def test_another_f_ref_converts_the_phase_and_keeps_the_data(planned):
    both = {"waveform": "IMRPhenomXHM"}
    made = planned(inject=both | {"noise": "zero"}, recover=both, levels={"ref": {"segment": {"f_ref": 50}}}).inject()
    assert made.units("ref")[0].data_key == made.units()[0].data_key
    assert made.arm("ref").withheld == {}
    assert made.truth("ref")["phase"] != pytest.approx(1.3)
    likelihood = ExactLikelihood(made.observation("ref"), made.arm("ref").analysis, made.inputs)
    assert likelihood.log_likelihood_ratio(made.truth("ref")) == pytest.approx(200, abs=1e-5)


def test_another_f_ref_withholds_precessing_spins(planned):
    made = planned(point=PRECESSING, inject={"waveform": "IMRPhenomXP"}, levels={"ref": {"segment": {"f_ref": 50}}})
    assert made.units("ref")[0].data_key == made.units()[0].data_key
    assert made.arm().withheld == {}
    assert "20 Hz and the posterior at 50 Hz" in made.arm("ref").withheld["tilt_1"]
    assert made.arm("ref").withheld.keys().isdisjoint({"a_1", "chirp_mass"})


def test_a_row_from_another_day_keeps_its_antenna_patterns(planned, shared):
    table = shared / "data" / "injections" / "lalinference_test_injection_standard.dat"
    made = planned(injections={"table": table}, inject={"waveform": "IMRPhenomXP"})
    patterns = [
        SITES["H1"].pycbc.antenna_pattern(each["ra"], each["dec"], each["psi"], each["geocent_time"])
        for each in (made.truth(), *read_injection_table(table).rows)
    ]
    assert made.truth()["geocent_time"] == TRIGGER
    np.testing.assert_allclose(*patterns, atol=1e-9)
    assert "moved to trigger_time" in made.plan.declared["notes"][-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"chirp_mass": "Uniform(25, 45)"}, "chirp_mass does not follow"), ({"a_1": "Uniform(0, 0.5)"}, "a_1 outside")],
)
def test_a_false_claim_of_prior_draws_is_refused(planned, shared, change, message):
    injections = {"table": shared / "data/injections/precessing_spins_injections.json", "drawn_from_prior": True}
    prior = {"file": shared / "data/priors/precessing_spins.prior"} | change
    with pytest.raises(InputError, match=f"line 5.*{message}.*remove drawn_from_prior"):
        planned(injections=injections, inject={"waveform": "IMRPhenomXP"}, recover={"prior": prior})


def test_early_higher_modes_are_reported(planned):
    point = {"mass_1": 40, "mass_2": 8, "theta_jn": 1.5, "network_snr": 50}
    made = planned(point=point, levels={"modes": {"inject": {"waveform": "IMRPhenomXHM"}}})
    assert not [note for note in made.arm().notes if "before the segment" in note]
    assert [note for note in made.arm("modes").notes if "before the segment" in note]


def test_a_simulation_gives_the_truth_its_ratio_and_spins(planned, nr_waveform, nr_point):
    levels = {"model": {"inject": {"waveform": "IMRPhenomXPHM"}}}
    made = planned(point=nr_point, inject={"waveform": nr_waveform, "noise": "zero"}, levels=levels).inject()
    truth, (simulated, model) = made.truth(), (made.observation(name) for name in ("control", "model"))
    assert (truth["mass_1"], truth["chi_1"], truth["chi_2"]) == pytest.approx((54.5453, -0.1334, 0.0989), abs=1e-3)
    assert truth["theta_jn"] == 1.0
    assert "the simulation's start" in made.arm().withheld["tilt_1"]
    assert snr_of(simulated) == pytest.approx(20)
    series = 4 / 4 * 8192 * np.fft.ifft(simulated.strain * model.strain.conj() / model.psd, 8192).sum(axis=0)
    assert np.abs(series).max() / (20 * snr_of(model)) > 0.97
    assert abs((np.abs(series).argmax() / 2048 + 2) % 4 - 2) < 0.015


@pytest.mark.parametrize("mass", ["total_mass", "chirp_mass", "mass_1", "total_mass_source"])
def test_a_new_mass_ratio_keeps_the_mass_that_is_stated(mass):
    row = overridden({mass: 100.0, "mass_ratio": 0.5}, {"mass_ratio": 0.125}, CONVENTIONS)
    assert row == {mass: 100, "mass_ratio": 0.125}
