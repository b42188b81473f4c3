import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.artifacts.observation import Observation
from chirpcheck.assess.measure.residuals import octaves, residual_statistics

FREQUENCIES = np.arange(80, 2048) / 4
OBSERVATION = Observation(("H1", "L1"), FREQUENCIES, np.empty(0), np.ones((2, len(FREQUENCIES))))
RESPONSE = np.array([[1.0], [-0.7j]]) * np.exp(-2j * np.pi * np.outer([3.0, 3.008], FREQUENCIES))


def burst(frequency, snr):
    """With this PSD and duration, a series is already whitened."""
    signal = RESPONSE * np.exp(-0.5 * ((FREQUENCIES - frequency) / 25) ** 2)
    return snr * signal / np.linalg.norm(signal)


def statistics(residual):
    rows = residual_statistics(residual, burst(120, 20), OBSERVATION)
    return {(row.detector, row.band, row.statistic): row.value for row in rows}


def coherent(residual):
    return statistics(residual)["network", "all", "coherent_snr"]


def test_a_leftover_signal_gives_its_own_snr():
    assert coherent(burst(170, 6)) == pytest.approx(6, rel=0.01)


def test_a_glitch_in_one_detector_is_not_coherent_but_shows_in_its_band():
    glitch = burst(115, 12) * [[1], [0]]
    power = {key[:2]: value for key, value in statistics(glitch).items() if key[2] == "power"}
    assert coherent(glitch) == pytest.approx(0, abs=1e-4)
    assert max(power, key=power.get) == ("H1", "80-160 Hz")


def test_noise_has_unit_power_and_no_coherent_energy():
    noise = np.random.default_rng(0).standard_normal((200, 2, 2 * len(FREQUENCIES))).view(complex)
    rows = [statistics(draw) for draw in noise]
    energies = [row["network", "all", "coherent_snr"] * abs(row["network", "all", "coherent_snr"]) for row in rows]
    assert abs(np.mean(energies)) < 3 * np.std(energies) / 200**0.5
    assert np.mean([row["L1", "all", "power"] for row in rows]) == pytest.approx(1, abs=0.005)
    assert np.std([row["H1", "20-40 Hz", "excess"] for row in rows]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("segments", [3, 8])
def test_the_scatter_of_a_psd_estimate_is_no_excess_where_the_likelihood_allows_for_it(segments):
    rng, shape = np.random.default_rng(0), (50, 2, len(FREQUENCIES))
    gaussian = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    noise = gaussian / rng.gamma(segments, 1 / segments, shape) ** 0.5

    def power(allowed_for):
        rows = [residual_statistics(draw, burst(120, 20), OBSERVATION, 0, allowed_for)[0] for draw in noise]
        return np.mean([row.value for row in rows])

    assert power(None) == pytest.approx(segments / (segments - 1), rel=0.03)
    assert power(segments) == pytest.approx(1, abs=0.01)


def test_leakage_at_the_ends_of_recorded_strain_is_left_out():
    noise = np.random.default_rng(0).standard_normal((2, 2 * len(FREQUENCIES))).view(complex)
    leakage = burst(150, 60) * np.exp(2j * np.pi * 2.8 * FREQUENCIES)  # 0.2 s after the start
    whole, inside = (residual_statistics(noise + leakage, burst(120, 20), OBSERVATION, edge)[0] for edge in (0, 0.5))
    assert whole.value > 1.4
    assert inside.value == pytest.approx(1, abs=0.08)


@given(st.integers(20, 400), st.integers(2, 8000))
def test_every_bin_is_in_one_band(first, count):
    bands = np.array(list(octaves(np.arange(first, first + count) / 4).values()))
    assert np.all(bands.sum(axis=0) == 1)
    assert bands.any(axis=1).all()
