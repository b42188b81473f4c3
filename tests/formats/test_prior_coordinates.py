"""Priors in other coordinates stay the same priors. bilby's own draws and conversions are the reference."""

from pathlib import Path

import bilby
import numpy as np
import pytest
from scipy import stats

from chirpcheck.campaign.settings import Prior
from chirpcheck.errors import InputError
from chirpcheck.formats.priors.reader import load_prior
from chirpcheck.physics.priors import distance_obstacle, is_isotropic, log_placement_weight
from chirpcheck.planning.truths.draws import spread

TRIGGER = 1126259462.4
BASE = {"chirp_mass": "Uniform(20, 40)", "mass_ratio": "Uniform(0.2, 1)", "luminosity_distance": "Uniform(100, 900)"}
SKY = {"zenith": "Sine()", "azimuth": "Uniform(0, 2 * np.pi)"}
SITES = bilby.gw.detector.InterferometerList(["L1", "V1"])
MASSES = {"chirp_mass": None, "mass_ratio": None, "mass_1": "Uniform(20, 45)", "mass_2": "Uniform(10, 40)"}


def loaded(**changes):
    stated = {name: value for name, value in (BASE | changes).items() if value is not None}
    return load_prior(Prior.model_validate(stated), Path(), TRIGGER, "Planck15")


def assert_alike(ours, theirs):
    assert stats.ks_2samp(ours, theirs).pvalue > 1e-3


def test_what_bilby_pipe_samples_stays_on_the_fast_path():
    priors = loaded(**SKY, H1_time="Uniform(-0.1, 0.1)", iota="Sine()")
    assert is_isotropic(priors)
    assert "theta_jn" in priors
    assert distance_obstacle(priors) is None


def test_a_part_of_the_sky_is_the_part_that_bilby_means():
    ours = spread(loaded(zenith="Sine(0.3, 1.5)", azimuth="Uniform(1, 4)", reference_frame=["L1", "V1"]))
    rng = np.random.default_rng(0)
    angles = zip(np.arccos(rng.uniform(np.cos(1.5), np.cos(0.3), 2000)), rng.uniform(1, 4, 2000), strict=True)
    ra, dec = np.array([bilby.gw.utils.zenith_azimuth_to_ra_dec(*each, TRIGGER, SITES) for each in angles]).T
    assert_alike(ours["ra"], ra)
    assert_alike(ours["dec"], dec)


def test_a_fixed_place_and_time_are_converted():
    priors = loaded(zenith=1.0, azimuth=2.0, V1_time=0.01, reference_frame=["L1", "V1"])
    ra, dec = bilby.gw.utils.zenith_azimuth_to_ra_dec(1.0, 2.0, TRIGGER, SITES)
    assert (priors["ra"].peak, priors["dec"].peak) == pytest.approx((ra, dec))
    arrival = priors["geocent_time"].peak + SITES[1].time_delay_from_geocenter(ra, dec, TRIGGER)
    assert arrival == pytest.approx(TRIGGER + 0.01, abs=1e-6, rel=0)


def test_a_detectors_time_is_uniform_there_and_leaves_the_sky_isotropic():
    priors = loaded(**SKY, L1_time="Uniform(-0.01, 0.02)")
    ours = spread(priors)
    delays = [SITES[0].time_delay_from_geocenter(*each, TRIGGER) for each in zip(ours["ra"], ours["dec"], strict=True)]
    assert stats.kstest(ours["geocent_time"] - TRIGGER + delays, "uniform", (-0.01, 0.03)).pvalue > 1e-3
    assert stats.kstest(np.sin(ours["dec"]), "uniform", (-1, 2)).pvalue > 1e-3
    assert np.exp(log_placement_weight(priors, ours)) == pytest.approx(priors["geocent_time"].width / 0.03, rel=0.01)
    assert (log_placement_weight(priors, ours | {"geocent_time": ours["geocent_time"] + 0.04}) == -np.inf).all()


def test_unordered_masses_give_the_same_binaries_with_the_heavier_first():
    ours, rng = spread(loaded(**MASSES)), np.random.default_rng(1)
    light, heavy = np.sort([rng.uniform(20, 45, 4000), rng.uniform(10, 40, 4000)], axis=0)
    assert_alike(ours["mass_1"], heavy)
    assert_alike(ours["mass_2"] / ours["mass_1"], light / heavy)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"zenith": "Sine()"}, "one pair of priors"),
        (SKY | {"zenith": "Sine(0, 1)"}, "reference_frame"),
        (SKY | {"zenith": "Uniform(0, 1)"}, "neither both fixed nor isotropic"),
        (SKY | {"H1_time": "Uniform(0, 0.1)", "geocent_time": 0}, "Keep one"),
        (SKY | {"H1_time": "Gaussian(0, 0.1)"}, "must be Uniform"),
        ({"iota": 0.4, "a_1": 0.5, "tilt_1": 1.0}, "when spins precess"),
        (MASSES | {"chi_1": "Uniform(-0.5, 0.5)", "chi_2": 0}, "chi_1 tells the two bodies apart"),
    ],
)
def test_a_prior_that_cannot_be_kept_exactly_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        loaded(**changes)
