"""What each column of an injection table means, in the vocabularies of bilby, PyCBC and `sim_inspiral`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from chirpcheck.formats.units import factor, split_unit
from chirpcheck.physics import parameters
from chirpcheck.physics.parameters import DETECTOR_TIMES, REGISTRY, Use, names_for

Role = Literal["parameter", "setting", "unmodelled", "annotation", "unknown"]

# Quantities that only tables state, with their units.
TABLES_OWN = {
    "q": "",
    "reference_frequency": "Hz",
    "geocent_time_ns": "",
    "chirp_distance": "Mpc",
    "trigger_time": "s",
    "delta_tc": "s",
}
PARAMETERS = (*names_for(Use.TABLE), *TABLES_OWN, *DETECTOR_TIMES, "viewing_angle")
ALIASES = parameters.ALIASES | {
    **{name.lower(): name for name in DETECTOR_TIMES},
    **{f"dquadmon{body}": f"dquad_mon_{body}" for body in "12"},
    **{f"chi{body}{axis}": f"spin_{body}{axis}" for body in "12" for axis in "xyz"},
    **{f"detmass{body}": f"mass_{body}" for body in "12"},
    "f_ref": "reference_frequency",
    "fref": "reference_frequency",
    "geocent_end_time_ns": "geocent_time_ns",
}

# How the waveform is made, which the campaign decides.
SETTINGS = re.compile(
    r"approximant|waveform(_approximant)?|f_(lower|low|final)|(min|max)imum_frequency|taper|bandpass|mode_array|"
    r"(pn_)?(amp|amplitude|phase|spin|tidal)_order|numrel_\w+|catch_waveform_errors|fiducial|cosmology"
)
# Physics that no waveform here is given. Zero is accepted.
UNMODELLED = re.compile(
    r"long_asc_nodes|d(chi|alpha|beta|sigma)_?\d+l?|dquad_?mon_?[sa]|recalib_\w+_(amplitude|phase)_\w+|"
    r"recalib_(amplitude|phase)_\w+"
)
# Labels, and results of the parameters.
ANNOTATIONS = re.compile(
    r"(\w+_)?(id|idx|index|name|label|comments?|notes?|remarks?|description|weights?|seed|number|no)|event|source|"
    r"injection|run|row|unnamed:_0|duration|sampling_frequency|(\w+_)?snr(_\w+)?|eff_dist_\w|[ghltv]_end_time(_ns)?|"
    r"end_time_gmst|log_?(likelihood|prior)|comoving_volume|time_jitter|zenith|azimuth|recalib_\w+_frequency_\d+|"
    r"final_(mass|spin)\w*|radiated_energy\w*|peak_luminosity\w*|sampling_pdf|p_?det|p_?astro|i?far"
)


@dataclass(frozen=True)
class Column:
    name: str
    """bilby's, for a parameter."""
    role: Role
    unit: str = ""
    """As the heading states it."""

    @property
    def standard_unit(self) -> str:
        return REGISTRY[self.name].unit if self.name in REGISTRY else TABLES_OWN.get(self.name, "")

    @property
    def factor(self) -> float | None:
        return _factor(self.unit, self.standard_unit)


_factor = lru_cache(maxsize=256)(factor)


def _named(text: str, unit: str = "") -> Column:
    name = re.sub(r"[\s-]+", "_", text.strip().lower())
    name = ALIASES.get(name, name)
    if name in PARAMETERS:
        return Column(name, "parameter", unit)
    patterns: dict[Role, re.Pattern[str]] = {"setting": SETTINGS, "unmodelled": UNMODELLED, "annotation": ANNOTATIONS}
    return Column(
        name, next((kind for kind, names in patterns.items() if names.fullmatch(name[:100])), "unknown"), unit
    )


@lru_cache(maxsize=1024)
def column(heading: str) -> Column:
    whole, with_its_unit = _named(heading), _named(*split_unit(heading))
    return with_its_unit if whole.role == "unknown" != with_its_unit.role else whole


def with_unit(heading: str, unit: str) -> str:
    """A heading that already has another unit keeps both, which makes it unknown."""
    stated = column(heading)
    is_same = stated.unit and stated.factor == factor(unit, stated.standard_unit)
    return heading if is_same or not unit or not heading else f"{heading} ({unit.strip('()[] ')})"


def parameters_named(headings: Iterable[str]) -> int:
    return sum(column(heading).role == "parameter" for heading in headings)
