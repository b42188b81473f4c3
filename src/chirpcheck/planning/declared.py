"""The science as it is declared before the run, with every default and convention written out."""

from collections.abc import Sequence
from typing import Any

from chirpcheck.artifacts.plan import Arm
from chirpcheck.campaign.model import Campaign
from chirpcheck.formats.detector_data.envelopes import envelope_corrects
from chirpcheck.physics.settings import Segment
from chirpcheck.simulate.recorded import CORNER, FILTER_ORDER
from chirpcheck.simulate.window import roll_off

CONVENTIONS = {
    "units": {
        "mass": "solar masses",
        "distance": "Mpc",
        "angle": "radians",
        "time": "GPS seconds",
        "frequency": "Hz",
        "psd": "1/Hz, one-sided",
    },
    "mass_frame": "detector frame, unless the name ends in _source",
    "parameters": "bilby's names and conventions; the injected spins and phase hold at segment.f_ref",
    "network_snr": "optimal, with the control's waveform and segment, the known PSD and nominal calibration",
    "sidereal_time": "LAL's Greenwich mean sidereal time, at geocent_time",
    "numerical_precision": "signals, noise, the exact likelihood and all statistics are in 64-bit floating point",
    "failures": "a failed recovery is never redrawn; it stays in the denominator, and bounds coverage from both sides",
    "verdicts": {
        "pass": "the 90% interval lies inside the tolerance",
        "fail": "a test, corrected for multiplicity, puts the figure outside the tolerance",
        "inconclusive": "neither",
    },
}


def declared_science(campaign: Campaign, arms: Sequence[Arm], notes: Sequence[str]) -> dict[str, Any]:
    """The control's settings. Each arm holds its own in full, and each unit its truth."""
    control = arms[0]
    recover = control.analysis.recover
    is_recorded = campaign.event is not None or any(arm.inject.noise.kind == "real" for arm in arms)
    return CONVENTIONS | {
        "injections": campaign.injections and campaign.injections.model_dump(mode="json", exclude={"points"}),
        "event": campaign.event,
        "repeats": campaign.repeats,
        "cosmology": campaign.cosmology,
        "detectors": {name: detector.model_dump() for name, detector in campaign.detectors.items()},
        "segment": campaign.segment.model_dump(),
        "psd": recover.psd.model_dump() | {"interpolation": "linear"},
        "calibration": {
            "convention": "the recorded signal is the true one times amplitude * exp(i phase)",
            "envelope_corrects": {name: envelope_corrects(name, each) for name, each in campaign.detectors.items()},
            "spline": "cubic in log frequency from f_low to f_high, with independent Gaussian nodes",
            "injected": control.inject.calibration.model_dump(),
            "recovered": recover.calibration.model_dump(),
        },
        "data_quality": _data_quality(campaign.segment, is_recorded),
        "prior": control.prior,
        "claim": {name: list(bounds) for name, bounds in (control.prior_bounds | campaign.claim).items()},
        "sampler": recover.sampler.model_dump() | {"method": control.method, "refine": recover.refine},
        "stopping_rule": (
            "nested sampling stops when the live points could add less than sampler.tolerance to the log evidence; "
            f"a recovery aims for {recover.sampler.ess} effective samples after the exact check"
        ),
        "tolerance": campaign.tolerance.model_dump(),
        "notes": list(notes),
    }


def _data_quality(segment: Segment, is_recorded: bool) -> dict[str, str]:
    simulated = {"simulated": "stationary Gaussian noise, drawn in each frequency bin with no window"}
    if not is_recorded:
        return simulated
    return simulated | {
        "kept_out_of_noise": "gaps, seconds that fail any data-quality bit, hardware injections and catalogued events",
        "filter": f"zero-phase Butterworth high-pass, order {FILTER_ORDER}, {CORNER} f_low; its gain is divided out",
        "window": f"Tukey with a roll-off of {roll_off(segment):g} s, and no correction for its power",
    }
