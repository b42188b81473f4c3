"""The injection that a bilby result records."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from chirpcheck.physics.parameters import MASS_SCALES


def stated_truth(parameters: Mapping[str, Any]) -> dict[str, float]:
    """Less what bilby derives when it saves. It does that at 50 Hz and in its default cosmology, whatever the analysis
    used, and gives a spin of zero a tilt of NaN."""
    truth = {
        name: float(value)
        for name, value in parameters.items()
        if isinstance(value, Real) and math.isfinite(value) and name != "log_likelihood" and "snr" not in name
    }
    derived = ["reference_frequency", "minimum_frequency"]
    if "theta_jn" in truth:
        derived += ["iota", "cos_iota"]
    for body in "12":
        if f"a_{body}" in truth or f"chi_{body}" in truth:
            derived += [f"phi_{body}"] * ("phi_12" in truth) + [f"spin_{body}{axis}" for axis in "xyz"]
        if truth.get(f"a_{body}") == 0 and f"tilt_{body}" not in truth:
            derived += [f"a_{body}", f"chi_{body}_in_plane"]
            truth[f"chi_{body}"] = 0.0
    if "luminosity_distance" in truth:
        derived += ["redshift", "comoving_distance"]
        derived += [f"{name}_source" for name in MASS_SCALES if name in truth]
    return {name: value for name, value in truth.items() if name not in derived}


def reference_frequency(result: Any) -> Any:
    """From a result's JSON, or its HDF5 file. None if it is not recorded."""
    for key in ("meta_data", "likelihood", "waveform_arguments", "reference_frequency"):
        result = result.get(key) if hasattr(result, "get") else None
    return result
