import numpy as np
import pytest

from chirpcheck.assess.design import Ensemble

PRIOR, ZERO = Ensemble.PRIOR_PREDICTIVE, Ensemble.ZERO_NOISE
SIGNS = np.resize([2.0, -2.0], 100)
CUT = {"closure": "control", "bounds": {"chirp_mass": (-2.5, 1.0)}}


def differs(cause):
    return {"closure": "control", "mismatches": frozenset({cause})}


@pytest.mark.parametrize(
    ("ensemble", "design", "faults", "codes"),
    [
        (ZERO, differs("waveform"), {"bias": 1.0}, ["waveform"]),
        (ZERO, differs("waveform"), {"bias": 1.0, "coherent": 8}, ["waveform"]),
        (ZERO, differs("calibration"), {"bias": 1.0}, ["calibration"]),
        (PRIOR, differs("calibration"), {"bias": SIGNS}, ["calibration"]),
        (PRIOR, differs("noise"), {"width": 0.5}, ["narrow"]),
        (PRIOR, {}, {"width": 0.5}, ["narrow"]),
        (PRIOR, {}, {"width": 2.0}, []),
        (PRIOR, {"closure": "control", "twin": "control"}, {"bias": SIGNS}, ["sampler"]),
        (ZERO, CUT, {"bias": np.array([0, 0, -1.0])}, ["edge"]),
        (ZERO, CUT | differs("waveform"), {"bias": 1.0}, ["waveform"]),
        (ZERO, differs("waveform"), {"coherent": 8}, ["physics"]),
        (PRIOR, differs("noise"), {"coherent": 8}, ["narrow"]),
        (ZERO, differs("waveform"), {}, []),
        (PRIOR, differs("noise"), {}, []),
    ],
)
def test_each_symptom_points_to_its_cause(analytic, assessed, ensemble, design, faults, codes):
    rng = np.random.default_rng(0)
    events = analytic.draw(rng, 100)
    if ensemble == ZERO:
        events = analytic.draw(rng, 3).without_noise()
        events.truths[:] = 0
        events.truths[:, 0] = -0.8, -0.5, 1.0
    control, other = (
        analytic.arm(rng, events, "control", ensemble),
        analytic.arm(rng, events, "other", ensemble, design, **faults),
    )
    diagnoses = assessed(control, other).tables["diagnoses"]
    assert list(zip(diagnoses.arm, diagnoses.code, strict=True)) == [("other", code) for code in codes]
