from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycbc.psd import welch
from pycbc.types import TimeSeries
from scipy import stats

from chirpcheck.campaign.inject import Glitch, Line
from chirpcheck.formats.detector_data.strain import Strain
from chirpcheck.physics.band import band_bins, band_frequencies
from chirpcheck.physics.settings import Segment, Waveform
from chirpcheck.physics.waveforms.models import waveform_model
from chirpcheck.simulate.disturbances import glitch_at, random_glitches, spectral_lines
from chirpcheck.simulate.noise import estimated_psd, gaussian_noise
from chirpcheck.simulate.recorded import conditioned
from chirpcheck.simulate.signals import optimal_snr

SEGMENT = Segment(duration=4, sample_rate=1024, f_low=20, f_high=512, f_ref=20, trigger_time=1126259462.4)
FREQUENCIES = band_frequencies(SEGMENT)
PSD = 1e-46 * (1 + (40 / FREQUENCIES) ** 6)


def test_the_matched_filter_of_noise_is_standard_normal():
    template = FREQUENCIES ** (-7 / 6) / optimal_snr(FREQUENCIES ** (-7 / 6), PSD, 4)
    outputs = [4 / 4 * np.sum(gaussian_noise(PSD, SEGMENT, seed) * template / PSD).real for seed in range(2000)]
    assert stats.kstest(outputs, "norm").pvalue > 0.001
    assert np.var(outputs) == pytest.approx(1, abs=0.1)


@settings(max_examples=20)
@given(f_low=st.floats(20, 100), f_high=st.floats(110, 1000), seed=st.integers(0, 2**63))
def test_a_bin_keeps_its_noise_in_any_band(f_low, f_high, seed):
    narrow = SEGMENT.model_copy(update={"f_low": f_low, "f_high": f_high, "sample_rate": 2048})
    wide = SEGMENT.model_copy(update={"f_low": 0, "f_high": 2000, "sample_rate": 4096})
    whole, part = (gaussian_noise(np.ones(len(band_frequencies(each))), each, seed) for each in (wide, narrow))
    assert part.tobytes() == whole[band_bins(narrow)].tobytes()


@pytest.mark.parametrize("average", ["mean", "median"])
@pytest.mark.parametrize("count", [4, 7, 32])
def test_an_estimate_is_pycbcs_welch(average, count):
    series = np.random.default_rng(0).normal(size=(count, 4096))
    expected = welch(TimeSeries(series.ravel(), 1 / 1024), 4096, 4096, np.ones(4096), average).numpy()
    found = estimated_psd(np.fft.rfft(series)[:, band_bins(SEGMENT)] / 1024, average, 4)
    np.testing.assert_allclose(found, expected[band_bins(SEGMENT)], rtol=1e-10)


@pytest.mark.parametrize("kind", ["blip", "sine_gaussian", "scattered_light"])
def test_a_glitch_has_its_snr_and_its_time(kind):
    glitch = glitch_at(Glitch(kind=kind, detector="H1", snr=10, offset=0), 2.5, 0.3, PSD, SEGMENT)
    power = np.abs(np.fft.ifft(glitch / np.sqrt(PSD), 4096)) ** 2
    assert optimal_snr(glitch, PSD, 4) == pytest.approx(10)
    assert np.average(np.arange(4096) / 1024, weights=power) == pytest.approx(2.5, abs=0.005)


def test_random_glitches_come_at_their_rate():
    glitch, rng = Glitch(kind="blip", detector="H1", snr=10, rate=0.5), np.random.default_rng(0)
    counts = [optimal_snr(random_glitches(glitch, PSD, SEGMENT, rng), PSD, 4) ** 2 / 100 for _ in range(400)]
    assert np.mean(counts) == pytest.approx(2, abs=4 * np.sqrt(2 / 400))


def test_a_line_between_bins_stays_narrow():
    line = spectral_lines([Line(frequency=60.1, snr=20)], PSD, SEGMENT, np.random.default_rng(0))
    near = np.abs(FREQUENCIES - 60.1) < 2
    assert optimal_snr(line, PSD, 4) == pytest.approx(20)
    assert optimal_snr(line[near], PSD[near], 4) > 0.999 * 20


@pytest.mark.parametrize("roll_off", [0.4, 1.0])
def test_conditioning_keeps_a_signal_in_the_flat_part(roll_off, monkeypatch):
    """A correction for the window would add 7% and 21%. The segment starts between samples, under loud rumble."""
    monkeypatch.setenv("BILBY_INCORRECT_PSD_NORMALIZATION", "TRUE")
    binary = dict.fromkeys(("a_1", "a_2", "tilt_1", "tilt_2", "theta_jn", "phase"), 0.0)
    binary |= {"mass_1": 40.0, "mass_2": 35.0, "luminosity_distance": 500.0}
    waveform, origin, start = Waveform(approximant="IMRPhenomXAS"), 1_000_000_000, 1_000_000_005.4
    long = SEGMENT.model_copy(update={"duration": 16, "sample_rate": 4096, "f_low": 12, "f_high": 2048})
    spectrum = np.zeros(8 * 4096 + 1, complex)
    delay = np.exp(-2j * np.pi * (start - origin + 2.7) * band_frequencies(long))
    spectrum[band_bins(long)] = waveform_model(waveform, long, Path()).signal(binary)[0] * delay
    rumble = 1e-18 * np.sin(2 * np.pi * 7.3 * np.arange(16 * 4096) / 4096)
    strain = Strain(Path(), "H1", origin, 4096.0, np.fft.irfft(spectrum) * 4096 + rumble)

    found = conditioned(strain, start, SEGMENT, roll_off)
    expected = waveform_model(waveform, SEGMENT, Path()).signal(binary)[0] * np.exp(-2j * np.pi * 2.7 * FREQUENCIES)
    assert optimal_snr(found - expected, PSD, 4) < 1e-3 * optimal_snr(expected, PSD, 4)
