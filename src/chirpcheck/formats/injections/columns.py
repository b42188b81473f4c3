"""What each column of an injection table means, in the vocabularies of bilby, PyCBC and `sim_inspiral`."""

import re
from typing import Literal

from chirpcheck.physics import parameters
from chirpcheck.physics.parameters import Use, names_for

Role = Literal["parameter", "setting", "unmodelled", "annotation", "unknown"]

PARAMETERS = (*names_for(Use.TABLE), "q", "reference_frequency", "geocent_time_ns")
ALIASES = parameters.ALIASES | {
    "f_ref": "reference_frequency",
    "fref": "reference_frequency",
    "geocent_end_time_ns": "geocent_time_ns",
}

# How the waveform is made, which the campaign decides.
SETTINGS = re.compile(
    r"approximant|waveform(_approximant)?|f_(lower|low|final)|(min|max)imum_frequency|taper|bandpass|mode_array|"
    r"(pn_)?(amp|amplitude|phase|spin|tidal)_order|numrel_\w+|alpha\d?|beta|theta0|phi0|psi[03]|catch_waveform_errors"
)
# Physics that no waveform here is given. Zero is accepted.
UNMODELLED = re.compile(
    r"long_asc_nodes|d(chi|alpha|beta|sigma)_?\d+l?|recalib_\w+_(amplitude|phase)_\w+|recalib_(amplitude|phase)_\w+"
)
# Labels, and results of the parameters.
ANNOTATIONS = re.compile(
    r"(\w+_)?(id|idx|index|name|label|comments?|notes?|remarks?|description|weights?|seed)|event|source|injection|unnamed:_0|duration|"
    r"sampling_frequency|(\w+_)?snr(_\w+)?|eff_dist_\w|[ghltv]_end_time(_ns)?|end_time_gmst|[hlvk]1_time|"
    r"log_?(likelihood|prior)|comoving_volume|chirp_distance|trigger_time|delta_tc|time_jitter"
)
UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
STANDARD_UNITS = re.compile(r"|-|s|sec|gps|rad|radians?|hz|mpc|m_?(sun|sol|odot|\u2609)|solar_?mass(es)?")


def canonical(name: str) -> str:
    """bilby's name for a column. A name with a unit that is not bilby's stays as it is, and so is unknown."""
    plain = name.strip().lower()
    if (unit := UNIT.search(plain)) and STANDARD_UNITS.fullmatch(unit[1].replace(" ", "")):
        plain = plain[: unit.start()]
    plain = re.sub(r"[\s-]+", "_", plain)
    return ALIASES.get(plain, plain)


def role(name: str) -> Role:
    """For a canonical name."""
    if name in PARAMETERS:
        return "parameter"
    patterns: dict[Role, re.Pattern[str]] = {"setting": SETTINGS, "unmodelled": UNMODELLED, "annotation": ANNOTATIONS}
    return next((kind for kind, pattern in patterns.items() if pattern.fullmatch(name[:100])), "unknown")
