"""A waveform that fails on one binary costs that binary's units, and they are counted."""

import os
import signal

import pytest

from chirpcheck.artifacts.paths import data_path
from chirpcheck.planning.truths import reference_frequency as reference
from chirpcheck.planning.truths import resolve as truths

POINTS = {"points": [{"mass_1": mass, "mass_2": 20} for mass in (40, 41, 42)]}
REST = {"theta_jn": 1.0, "psi": 1.1, "phase": 1.3, "ra": 1.4, "dec": -1.2}


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def refuse():
    raise RuntimeError("Input domain error")


@pytest.fixture(params=[crash, refuse])
def fail_on_the_second(request, monkeypatch):
    def patch(module, name):
        real = getattr(module, name)

        def failing(binary, *rest, **named):
            return request.param() if binary["mass_1"] == 41 else real(binary, *rest, **named)

        monkeypatch.setattr(module, name, failing)

    return patch


def test_an_snr_that_cannot_be_resolved_fails_its_units_in_every_arm(planned, fail_on_the_second):
    fail_on_the_second(truths, "detector_signals")
    levels = {"other": {"inject": {"waveform": "IMRPhenomD"}}}
    made = planned(injections=POINTS, inject={"parameters": REST | {"network_snr": 20}}, levels=levels).inject()
    for arm in ("control", "other"):
        assert [(made.root / data_path(unit.data_key)).exists() for unit in made.units(arm)] == [True, False, True]
        assert made.arm(arm).notes[0].startswith("1 of 3 injections fail. The first is 1: no distance was found")


def test_a_cut_on_the_snr_keeps_a_binary_that_fails(planned, fail_on_the_second):
    fail_on_the_second(truths, "detector_signals")
    made = planned(
        injections=POINTS, inject={"parameters": REST | {"luminosity_distance": 3000}, "min_optimal_snr": 100}
    )
    assert [unit.selected for unit in made.units()] == [False, True, False]


def test_a_phase_that_cannot_be_converted_is_withheld(planned, fail_on_the_second):
    fail_on_the_second(reference, "_converted_phase")
    levels = {"later": {"segment": {"f_ref": 50}}}
    made = planned(injections=POINTS, inject={"parameters": REST | {"luminosity_distance": 1000}}, levels=levels)
    assert set(made.arm("later").withheld) == {"phase", "log_likelihood"}
