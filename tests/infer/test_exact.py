from dataclasses import replace

import bilby
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from chirpcheck.campaign.recover import PsdChoice
from chirpcheck.infer.likelihood.noise import NoiseModel, effective_segments
from chirpcheck.physics.band import band_bins
from chirpcheck.physics.conversions import with_derived
from chirpcheck.physics.network import Network
from chirpcheck.physics.sites import SITES

MEDIAN_OF_EIGHT = 1 / 8 + 1 / 7 + 1 / 6 + 1 / 5 + 1 / 4 / 2


def bilby_likelihood(made):
    segment, observation = made.analysis.segment, made.observation
    sites = bilby.gw.detector.InterferometerList(list(observation.detectors))
    for site, strain, psd in zip(sites, observation.strain, observation.psd, strict=True):
        whole = np.zeros(int(segment.duration * segment.sample_rate / 2) + 1, complex)
        whole[band_bins(segment)] = strain
        site.minimum_frequency, site.maximum_frequency = observation.frequencies[[0, -1]]
        site.set_strain_data_from_frequency_domain_strain(
            whole, segment.sample_rate, segment.duration, segment.start_time
        )
        site.power_spectral_density = bilby.gw.detector.PowerSpectralDensity(observation.frequencies, psd_array=psd)
        if made.exact.splines.names:
            site.calibration_model = bilby.gw.calibration.CubicSpline(f"recalib_{site.name}_", 20, 512, 5)
    generator = bilby.gw.WaveformGenerator(
        segment.duration,
        segment.sample_rate,
        frequency_domain_source_model=bilby.gw.source.lal_binary_black_hole,
        waveform_arguments={"waveform_approximant": made.exact.model.name, "reference_frequency": 20},
    )
    return bilby.gw.GravitationalWaveTransient(sites, generator)


@pytest.mark.parametrize("calibration", ["nominal", "marginalised"])
@pytest.mark.parametrize("waveform", ["IMRPhenomXAS", "IMRPhenomXHM", "IMRPhenomXPHM"])
def test_it_equals_bilbys_likelihood(event, waveform, calibration):
    made = event(waveform, noise=1, detectors=("H1", "L1", "V1"), calibration=calibration)
    exact, judge, rng = made.exact, bilby_likelihood(made), np.random.default_rng(0)
    for _ in range(5):
        point = {name: value + 0.002 * rng.normal() for name, value in made.truth.items()}
        point |= {name: 0.1 * rng.normal() for name in exact.splines.names}
        assert exact.log_likelihood_ratio(point) == pytest.approx(judge.log_likelihood_ratio(point), rel=1e-6)


def test_the_student_t_likelihood_integrates_out_each_bins_psd(event):
    made = event(noise=1, segment={"f_high": 24}, snr=5, psd={"estimate": "mean", "segments": 4, "marginalise": True})
    whiten = np.sqrt(4 / (4 * made.observation.psd))

    def log_evidence(residuals):
        def bin_density(power):  # The true PSD over the estimate has an inverse gamma posterior.
            return integrate.quad(lambda s: stats.invgamma.pdf(s, 3, scale=4) * np.exp(-power / s) / s, 0, np.inf)[0]

        return sum(np.log(bin_density(power)) for power in (np.abs(residuals * whiten) ** 2 / 2).ravel())

    strain = made.observation.strain
    expected = log_evidence(strain - made.exact.templates(made.truth)) - log_evidence(strain)
    assert made.exact.log_likelihood_ratio(made.truth) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("estimate", ["mean", "median"])
def test_the_student_t_likelihood_gives_honest_widths_for_a_fixed_true_psd(event, estimate):
    """For a linear signal, squared errors in posterior widths are the score's variance over the curvature."""
    made = event(psd={"estimate": estimate, "segments": 4 if estimate == "mean" else 8, "marginalise": True})
    rng, observation, signal = np.random.default_rng(0), made.observation, made.observation.strain / 20
    scores, curvatures = [], []
    for _ in range(3000):
        powers = rng.exponential(size=(made.analysis.recover.psd.segments, *signal.shape))
        estimated = powers.mean(axis=0) if estimate == "mean" else np.median(powers, axis=0) / MEDIAN_OF_EIGHT
        noise = np.sqrt(observation.psd) * rng.normal(size=(*signal.shape, 2)).view(complex)[..., 0]
        model = NoiseModel(replace(observation, strain=noise, psd=observation.psd * estimated), made.analysis)
        below, above = (model.log_likelihood_ratio(sign * signal) for sign in (-1, 1))
        scores.append((above - below) / 2)
        curvatures.append(-above - below)
    assert np.var(scores) / np.mean(curvatures) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("segments", [4, 5, 32])
def test_a_median_counts_as_the_mean_of_equal_variance(segments):
    medians = np.median(np.random.default_rng(0).exponential(size=(100_000, segments)), axis=1)
    counted = effective_segments(PsdChoice(estimate="median", segments=segments))
    assert counted == pytest.approx(medians.mean() ** 2 / medians.var(), rel=0.03)


def test_a_gate_hides_what_lies_in_it(event):
    made = event(noise=1, gate={"detector": "L1", "offset": -0.5, "width": 0.05})
    click = np.exp(-2j * np.pi * made.observation.frequencies * 2.5031) * [[0], [1]]
    click *= 100 / np.linalg.norm(click / np.sqrt(made.observation.psd))
    glitchy = replace(made, observation=replace(made.observation, strain=made.observation.strain + click))
    assert glitchy.exact.log_likelihood_ratio(made.truth) == pytest.approx(
        made.exact.log_likelihood_ratio(made.truth), abs=0.01
    )


@given(st.floats(0, 6.28), st.floats(-1.57, 1.57), st.floats(0, 3.14), st.integers(0, 1500 * 10**9))
def test_patterns_and_delays_are_bilbys(ra, dec, psi, milliseconds):
    time = milliseconds / 1000  # in the last half microsecond of a second, bilby's sidereal time is a second off
    names = ("H1", "L1", "V1", "K1", "I1", "G1")
    network, angles = Network(names, time), [np.array([angle]) for angle in (ra, dec, psi)]
    for mode, pattern in zip(("plus", "cross"), network.patterns(*angles), strict=True):
        expected = [SITES[name].bilby.antenna_response(ra, dec, time, psi, mode) for name in names]
        assert pattern[0] == pytest.approx(expected, abs=1e-5)
    delays = [SITES[name].bilby.time_delay_from_geocenter(ra, dec, time) for name in names]
    assert network.delays(*angles[:2])[0] == pytest.approx(delays, abs=1e-8)


def test_source_frame_masses_use_the_campaigns_cosmology():
    from astropy.cosmology import WMAP9

    distance = WMAP9.luminosity_distance([0.5]).value
    source = {"mass_1_source": np.array([30.0]), "mass_2_source": np.array([20.0]), "luminosity_distance": distance}
    derived = with_derived(source, "WMAP9")
    assert (derived["redshift"][0], derived["total_mass"][0]) == pytest.approx((0.5, 75), rel=1e-6)
    assert with_derived(source, "Planck15")["total_mass"][0] != pytest.approx(75, rel=1e-3)
