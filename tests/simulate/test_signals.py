"""Closure against plain bilby, which shares no projection code with the injection."""

from pathlib import Path

import bilby
import numpy as np
import pytest
from pycbc.waveform import get_td_waveform

from chirpcheck.campaign.inject import CalibrationError
from chirpcheck.physics.band import band_bins, band_frequencies
from chirpcheck.physics.settings import Segment, Waveform
from chirpcheck.physics.sites import SITES
from chirpcheck.physics.waveforms.models import waveform_model
from chirpcheck.simulate.calibration import calibration_factor
from chirpcheck.simulate.signals import detector_signals, network_snr

SEGMENT = Segment(duration=4, sample_rate=1024, f_low=20, f_high=500, f_ref=30, trigger_time=1126259462.4)
ALIGNED = {
    **{"mass_1": 50.0, "mass_2": 15.0, "a_1": 0.3, "a_2": 0.1, "tilt_1": 0.0, "tilt_2": np.pi},
    **{"phi_12": 0.0, "phi_jl": 0.0, "theta_jn": 1.1, "psi": 0.7, "phase": 1.3, "ra": 1.375, "dec": -0.6},
    **{"luminosity_distance": 900.0, "geocent_time": SEGMENT.trigger_time + 0.03},
}
PRECESSING = ALIGNED | {"a_1": 0.7, "tilt_1": 1.2, "tilt_2": 2.0, "phi_12": 1.7, "phi_jl": 0.3}
TIDAL = ALIGNED | {"mass_1": 12.0, "mass_2": 10.0, "lambda_1": 100.0, "lambda_2": 300.0}
MODES = [[2, 2], [2, -2], [3, 3], [3, -3]]


def bilby_likelihood(signals, segment, approximant, **arguments):
    sites, psds = [], {}
    for name, signal in signals.items():
        site = bilby.gw.detector.get_empty_interferometer({"I1": "A1", "G1": "GEO600"}.get(name, name))
        site.minimum_frequency, site.maximum_frequency = segment.f_low, segment.f_high
        site.power_spectral_density = bilby.gw.detector.PowerSpectralDensity.from_aligo()
        strain = np.zeros(round(segment.duration * segment.sample_rate) // 2 + 1, complex)
        strain[band_bins(segment)] = signal
        site.set_strain_data_from_frequency_domain_strain(
            strain, segment.sample_rate, segment.duration, segment.start_time
        )
        psds[name] = site.power_spectral_density_array[band_bins(segment)]
        sites.append(site)
    arguments |= {"waveform_approximant": approximant, "reference_frequency": segment.f_ref, "minimum_frequency": 20}
    generator = bilby.gw.WaveformGenerator(
        segment.duration,
        segment.sample_rate,
        frequency_domain_source_model=bilby.gw.source.lal_binary_neutron_star,
        parameter_conversion=lambda given: ({"lambda_1": 0, "lambda_2": 0} | given, []),
        waveform_arguments=arguments,
    )
    return bilby.gw.GravitationalWaveTransient(sites, generator), network_snr(signals, psds, segment.duration)


def unexplained(binary, waveform, detectors=("H1", "L1", "V1", "K1"), segment=SEGMENT, **arguments):
    """The share of SNR^2 / 2 that bilby's log likelihood ratio at the truth lacks."""
    signals = detector_signals(binary, waveform, segment, map(SITES.get, detectors), Path())
    likelihood, snr = bilby_likelihood(signals, segment, waveform.approximant, **arguments)
    assert snr > 1
    return abs(1 - likelihood.log_likelihood_ratio(binary) / (snr**2 / 2))


@pytest.mark.parametrize(
    ("binary", "waveform", "arguments"),
    [
        (ALIGNED, "IMRPhenomXAS", {}),
        (ALIGNED, "IMRPhenomXHM", {}),
        (PRECESSING, "IMRPhenomXPHM", {}),
        (PRECESSING, "IMRPhenomPv2", {}),  # with no f_ref passed on, the match would be near 0.5
        (TIDAL, "TaylorF2", {}),
        (ALIGNED, {"approximant": "IMRPhenomXHM", "modes": [[2, 2], [3, 3]]}, {"mode_array": MODES}),
        (
            PRECESSING,
            {"approximant": "IMRPhenomXPHM", "options": {"PhenomXPrecVersion": 102}},
            {"PhenomXPrecVersion": 102},
        ),
        (ALIGNED, "SEOBNRv4", {"maximum_frequency": 2048}),
        (PRECESSING, {"approximant": "IMRPhenomTPHM", "f_start": 20}, {"maximum_frequency": 2048}),
    ],
)
def test_the_log_likelihood_ratio_at_the_truth_is_half_the_squared_snr(binary, waveform, arguments):
    assert unexplained(binary, Waveform.model_validate(waveform), **arguments) < 1e-11


@pytest.mark.parametrize("detector", ["H1", "L1", "V1", "K1", "I1", "G1"])
@pytest.mark.parametrize("trigger_time", [0.0, 1_450_000_000.25])
def test_closure_holds_in_every_detector_and_year(detector, trigger_time):
    segment = SEGMENT.model_copy(update={"trigger_time": trigger_time})
    binary = ALIGNED | {"geocent_time": trigger_time + 0.03}
    assert unexplained(binary, Waveform(approximant="IMRPhenomXAS"), [detector], segment) < 1e-9


def test_modes_and_options_are_not_dropped():
    assert unexplained(ALIGNED, Waveform(approximant="IMRPhenomXHM"), mode_array=MODES[:2]) > 0.01
    assert unexplained(PRECESSING, Waveform(approximant="IMRPhenomXPHM", options={"PhenomXPrecVersion": 102})) > 1e-4


@pytest.mark.parametrize("approximant", ["SEOBNRv4", "IMRPhenomT"])
def test_a_time_domain_waveform_peaks_at_time_zero(approximant):
    segment = SEGMENT.model_copy(update={"sample_rate": 4096, "f_high": 2000})
    spectra = np.zeros((2, 8193), complex)
    face_on = ALIGNED | {"theta_jn": 0.0}
    spectra[:, band_bins(segment)] = waveform_model(Waveform(approximant=approximant), segment, Path()).signal(face_on)
    peak = np.argmax(np.sum(np.fft.irfft(spectra) ** 2, axis=0)) / 4096
    masses = {"mass1": 50, "mass2": 15, "spin1z": 0.3, "spin2z": -0.1}
    plus, cross = get_td_waveform(approximant=approximant, delta_t=1 / 4096, f_lower=20, **masses)
    own_peak = plus.sample_times[int(np.argmax(plus.numpy() ** 2 + cross.numpy() ** 2))]
    assert (peak + 2) % 4 - 2 == pytest.approx(own_peak, abs=1e-3)
    assert abs(own_peak) < (4e-3 if approximant == "SEOBNRv4" else 1e-4)  # SEOBNRv4 puts its zero just after the peak


def test_a_time_domain_waveform_has_the_snr_of_pycbcs_own_time_series():
    binary = {"mass1": 50, "mass2": 15, "spin1z": 0.3, "spin2z": -0.1, "inclination": 1.1, "distance": 900}
    series, _ = get_td_waveform(approximant="SEOBNRv4", delta_t=1 / 4096, f_lower=15, **binary)
    series = series.taper_timeseries("start")
    series.resize(4 * 4096)
    expected = series.to_frequencyseries().numpy()[band_bins(SEGMENT)]
    plus, _ = waveform_model(Waveform(approximant="SEOBNRv4"), SEGMENT, Path()).signal(ALIGNED)
    weight = band_frequencies(SEGMENT)
    assert np.linalg.norm(plus * weight) == pytest.approx(np.linalg.norm(expected * weight), rel=2e-3)


def test_a_light_time_domain_binary_is_made_fast_enough_for_its_ringdown():
    segment = SEGMENT.model_copy(update={"f_low": 80, "f_ref": 80})
    light = ALIGNED | {"mass_1": 3.5, "mass_2": 3.0}
    made = [
        waveform_model(Waveform(approximant=name), segment, Path()).signal(light)
        for name in ("SEOBNRv4", "IMRPhenomXAS")
    ]
    assert np.linalg.norm(made[0]) == pytest.approx(np.linalg.norm(made[1]), rel=0.02)


def test_a_drawn_calibration_error_is_bilbys_spline():
    values = np.random.default_rng(1).normal(0, 0.1, (2, 6))
    kinds = ("amplitude", "phase")
    nodes = {f"recalib_H1_{kind}_{n}": values[k, n] for k, kind in enumerate(kinds) for n in range(6)}
    spline = bilby.gw.calibration.CubicSpline("recalib_H1_", SEGMENT.f_low, SEGMENT.f_high, 6)
    expected = spline.get_calibration_factor(band_frequencies(SEGMENT), **nodes)
    found = calibration_factor(CalibrationError(kind="drawn", nodes=6), "H1", nodes, SEGMENT)
    np.testing.assert_allclose(found, expected, rtol=1e-12)
