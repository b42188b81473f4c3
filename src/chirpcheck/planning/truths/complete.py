"""One injection, from the parameters that the user gave to all that a signal needs."""

import math

from chirpcheck.errors import InputError
from chirpcheck.physics.binary import BinaryError, Conventions, Values, standard_binary
from chirpcheck.physics.parameters import (
    DISTANCES,
    MASS_RATIOS,
    MASSES,
    REGISTRY,
    SPIN_AZIMUTHS,
    is_precessing,
    is_time_offset,
    spin_names,
)
from chirpcheck.physics.settings import Segment

REQUIRED = ("luminosity_distance", "theta_jn", "ra", "dec", "psi", "phase")


def complete_binary(row: Values, conventions: Conventions, segment: Segment) -> Values:
    """Detector-frame masses, both forms of the spins, a GPS time, and the frequency at which they hold."""
    binary = standard_binary(_with_both_spins(row), conventions)
    needed = (*REQUIRED, *SPIN_AZIMUTHS) if is_precessing(binary) else REQUIRED
    if missing := [name for name in needed if name not in binary]:
        raise BinaryError(
            f"it lacks {', '.join(missing)}", "Add that, or give it to all under control.inject.parameters."
        )
    for body in "12":
        if (along := binary.get(f"chi_{body}")) is not None:
            binary |= {f"a_{body}": abs(along), f"tilt_{body}": math.pi if along < 0 else 0.0}
        binary.setdefault(f"chi_{body}", binary[f"a_{body}"] * math.cos(binary[f"tilt_{body}"]))
    binary |= {name: value for name, value in row.items() if name not in (*REGISTRY, "reference_frequency")}  # own
    time = binary.get("geocent_time", 0.0)
    binary["geocent_time"] = time + segment.trigger_time if is_time_offset(time, segment.trigger_time) else time
    return dict.fromkeys(SPIN_AZIMUTHS, 0.0) | binary | {"reference_frequency": segment.f_ref}


def check_unambiguous(row: Values) -> None:
    """Refuse what a table's redundant columns may do, but a hand-written point does only by mistake."""
    if len(distances := [name for name in row if name in DISTANCES]) > 1:
        raise InputError(f"{' and '.join(distances)} each fix the distance", "keep one")
    if row.get("network_snr", 1) <= 0:
        raise InputError("network_snr must be above 0")
    scales = [name for name in row if name in MASSES and name not in MASS_RATIOS]
    if len({name.endswith("_source") for name in scales}) > 1:
        raise InputError(f"{' and '.join(scales)} mix the source and detector frames", "use one frame")


def _with_both_spins(row: Values) -> Values:
    """A body with no stated spin has none."""
    if not any(name.startswith(("a_", "tilt_", "cos_tilt_")) or name.endswith("_in_plane") for name in row):
        return row
    spinless = [body for body in "12" if row.keys().isdisjoint(spin_names(body))]
    return row | {f"a_{body}": 0.0 for body in spinless}
