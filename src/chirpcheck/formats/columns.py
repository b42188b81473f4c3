"""What each column of an injection table means, in the vocabularies of bilby, PyCBC and `sim_inspiral`."""

import re
from typing import Literal

from chirpcheck.formats.names import RANGES

Role = Literal["parameter", "setting", "unmodelled", "annotation", "unknown"]

CARTESIAN_SPINS = tuple(f"spin_{body}{axis}" for body in "12" for axis in "xyz")
SPHERICAL_SPINS = tuple(f"spin{body}_{part}" for body in "12" for part in ("a", "azimuthal", "polar"))
PARAMETERS = (
    *RANGES,
    *CARTESIAN_SPINS,
    *SPHERICAL_SPINS,
    *("iota", "cos_iota", "phi_1", "phi_2", "chi_eff", "chi_p", "q"),
    *("network_snr", "eccentricity", "reference_frequency", "geocent_time_ns"),
)
ALIASES = {
    **{f"{stem}{body}": f"mass_{body}" for stem in ("mass", "m") for body in "12"},
    **{
        name.format(body): f"mass_{body}"
        for name in ("mass{}_det", "mass{}_detector", "mass_{}_detector")
        for body in "12"
    },
    **{
        name.format(body): f"mass_{body}_source"
        for name in ("srcmass{}", "mass{}_source", "m{}_source")
        for body in "12"
    },
    **{f"{stem}{body}{axis}": f"spin_{body}{axis}" for stem in ("spin", "s") for body in "12" for axis in "xyz"},
    **{f"{stem}{body}": f"{stem}_{body}" for stem in ("lambda", "a", "tilt", "chi") for body in "12"},
    **dict.fromkeys(("mchirp", "mc"), "chirp_mass"),
    **dict.fromkeys(("srcmchirp", "mchirp_source"), "chirp_mass_source"),
    **dict.fromkeys(("mtotal", "mtot"), "total_mass"),
    **dict.fromkeys(("longitude", "right_ascension"), "ra"),
    **dict.fromkeys(("latitude", "declination"), "dec"),
    **dict.fromkeys(("polarization", "polarisation"), "psi"),
    **dict.fromkeys(("tc", "geocent_end_time", "gps_time"), "geocent_time"),
    **dict.fromkeys(("f_ref", "fref"), "reference_frequency"),
    "geocent_end_time_ns": "geocent_time_ns",
    "eta": "symmetric_mass_ratio",
    "distance": "luminosity_distance",
    "z": "redshift",
    "inclination": "iota",
    "coa_phase": "phase",
    "phi12": "phi_12",
}
# How the waveform is made, which the campaign decides.
SETTINGS = re.compile(
    r"approximant|waveform(_approximant)?|f_(lower|low|final)|(min|max)imum_frequency|taper|bandpass|mode_array|"
    r"(pn_)?(amp|amplitude|phase|spin|tidal)_order|numrel_\w+|alpha\d?|beta|theta0|phi0|psi[03]|catch_waveform_errors"
)
# Physics that no waveform here is given. Zero is accepted.
UNMODELLED = re.compile(
    r"mean_per_ano|mean_anomaly|long_asc_nodes|dquad_mon[12]|d(chi|alpha|beta|sigma)_?\d+l?|"
    r"recalib_\w+_(amplitude|phase)_\w+|recalib_(amplitude|phase)_\w+"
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
