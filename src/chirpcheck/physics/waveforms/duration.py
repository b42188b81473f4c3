"""How long a binary's signal lasts."""

import math

import lal
import lalsimulation
import numpy as np

from chirpcheck.physics.waveforms.model import Binary


def signal_seconds(binary: Binary, f_low: float) -> float:
    """From where the (2, 2) mode passes f_low to the merger, by IMRPhenomXAS."""
    light, heavy = sorted((binary[f"mass_{b}"], binary[f"a_{b}"] * math.cos(binary[f"tilt_{b}"])) for b in "12")
    if (heavy[0] + light[0]) * lal.MTSUN_SI * f_low > 0.03:  # the inspiral ends below the band
        return 0.0
    if heavy[0] > 500 * light[0]:  # beyond that model
        return float(
            lalsimulation.SimInspiralChirpTimeBound(f_low, heavy[0] * lal.MSUN_SI, light[0] * lal.MSUN_SI, 1, 1)
        )
    masses = (heavy[0] * lal.MSUN_SI, light[0] * lal.MSUN_SI)
    return float(lalsimulation.SimIMRPhenomXASDuration(*masses, *np.clip([heavy[1], light[1]], -1, 1), f_low))
