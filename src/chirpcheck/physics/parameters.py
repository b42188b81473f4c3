"""The parameter registry: every quantity that describes a binary, once, under bilby's name.

Campaigns, readers, priors, waveforms, statistics and plots all take their lists from here. It needs no library.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Literal

from chirpcheck.physics.detectors import DETECTORS

Group = Literal["mass", "spin", "tide", "distance", "orientation", "sky", "time", "waveform"]
Range = tuple[float, float]

ANY = (-math.inf, math.inf)
POSITIVE = (0.0, math.inf)
SIGNED_UNIT = (-1.0, 1.0)
UNIT = (0.0, 1.0)
POLAR = (0.0, math.pi)
AZIMUTH = (-2 * math.pi, 4 * math.pi)
"""Wide enough for any convention in radians, and narrow enough to catch degrees."""
ROUNDING = 2e-3
"""Lets 3.142 and 3.1416 stand for pi."""
SECONDS_IN_A_DAY = 86_400
SOLAR_MASS = r"$M_\odot$"


class Use(Flag):
    """Where a parameter may stand."""

    TABLE = auto()
    POINT = auto()
    """In a campaign's points, grids, ladders and levels."""
    PRIOR = auto()
    CONSTRAINT = auto()
    JUDGED = auto()
    """In the statistics wherever it varies, even if it is not sampled."""
    BASIC = TABLE | POINT | PRIOR


@dataclass(frozen=True)
class Parameter:
    name: str
    group: Group
    label: str
    """For plots, in matplotlib's subset of LaTeX."""
    unit: str = ""
    range: Range = ANY
    uses: Use = Use.BASIC
    aliases: tuple[str, ...] = ()
    """Other codes' names for the same quantity, in lower case."""
    period: float | None = None
    is_polar: bool = False
    """A polar angle or its cosine. Its range ends where the coordinate does, which cuts off no likelihood."""
    lal: str | None = None
    """Its entry in LALSimulation's dictionary. Such a parameter reaches the waveform by name, and is 0 by default."""

    def range_problem(self, value: float) -> tuple[str, str] | None:
        """The reason and the fix, if the value is out of range."""
        (low, high), is_angle = self.range, self.unit == "rad"
        slack = ROUNDING if is_angle else 1e-6
        if low - slack <= value <= high + slack:
            return None
        fix = "Angles are in radians." if is_angle else "Correct the value."
        fix = "The mass ratio is the lighter mass over the heavier." if self.name == "mass_ratio" else fix
        return f"{self.name} is {value:g}, outside its range of {low:.4g} to {high:.4g}", fix


BOUNDED = Use.BASIC | Use.CONSTRAINT
REPORTED = BOUNDED | Use.JUDGED
RECAST = Use.TABLE | Use.PRIOR
DERIVED_ONLY = Use.TABLE | Use.CONSTRAINT | Use.JUDGED


def _mass(name: str, label: str, *aliases: str, uses: Use = REPORTED) -> Parameter:
    return Parameter(name, "mass", label, SOLAR_MASS, POSITIVE, uses, aliases)


def _azimuth(name: str, group: Group, label: str, *aliases: str, uses: Use = Use.BASIC) -> Parameter:
    return Parameter(name, group, label, "rad", AZIMUTH, uses, aliases, period=2 * math.pi)


def _polar(name: str, group: Group, symbol: str, *aliases: str, uses: Use = Use.BASIC) -> Iterator[Parameter]:
    yield Parameter(name, group, f"${symbol}$", "rad", POLAR, uses, aliases, is_polar=True)
    yield Parameter(f"cos_{name}", group, rf"$\cos {symbol}$", "", SIGNED_UNIT, uses, is_polar=True)


def _of_each_body(*templates: Parameter) -> Iterator[Parameter]:
    """`#` stands for the body's number."""
    for body in "12":
        for each in templates:
            name, label, lal, *aliases = (
                text.replace("#", body) for text in (each.name, each.label, each.lal or "", *each.aliases)
            )
            yield replace(each, name=name, label=label, lal=lal or None, aliases=tuple(aliases))


def _deviations(stem: str, symbol: str, orders: str) -> Iterator[Parameter]:
    """Fractional deviations of the phase's coefficients from general relativity (arXiv:1110.0530)."""
    for order in orders.split():
        label = rf"$\delta\hat{{{symbol}}}_{{{order.replace('minus', '-')}}}$"
        lal = f"NonGRD{stem.title()}{order.title() if 'minus' in order else order.upper()}"
        yield Parameter(f"d{stem}_{order}", "waveform", label, aliases=(f"d{stem}{order}",), lal=lal)


_ENTRIES = (
    _mass("chirp_mass", r"$\mathcal{M}$", "mchirp", "mc"),
    Parameter("mass_ratio", "mass", "$q$", "", UNIT, REPORTED),
    *_of_each_body(_mass("mass_#", "$m_#$", "mass#", "m#", "mass#_det", "mass#_detector", "mass_#_detector")),
    _mass("total_mass", "$M$", "mtotal", "mtot"),
    Parameter("symmetric_mass_ratio", "mass", r"$\eta$", "", (0.0, 0.25), BOUNDED, ("eta",)),
    _mass("chirp_mass_source", r"$\mathcal{M}^\mathrm{src}$", "srcmchirp", "mchirp_source"),
    *_of_each_body(_mass("mass_#_source", r"$m_#^\mathrm{src}$", "srcmass#", "mass#_source", "m#_source")),
    _mass("total_mass_source", r"$M^\mathrm{src}$", uses=BOUNDED),
    *_of_each_body(
        Parameter("a_#", "spin", "$a_#$", "", UNIT, BOUNDED, ("a#",)),
        *_polar("tilt_#", "spin", r"\theta_#", "tilt#"),
        Parameter("chi_#", "spin", r"$\chi_#$", "", SIGNED_UNIT, BOUNDED, ("chi#",)),
        Parameter("chi_#_in_plane", "spin", r"$\chi_#^\perp$", "", UNIT),
        _azimuth("phi_#", "spin", r"$\phi_#$", uses=RECAST),
        *(
            Parameter(
                f"spin_#{axis}", "spin", rf"$\chi_{{#{axis}}}$", "", ANY, Use.TABLE, (f"spin#{axis}", f"s#{axis}")
            )
            for axis in "xyz"
        ),
        Parameter("spin#_a", "spin", "$a_#$", uses=Use.TABLE),
        Parameter("spin#_polar", "spin", r"$\theta_#$", "rad", AZIMUTH, Use.TABLE),
        _azimuth("spin#_azimuthal", "spin", r"$\phi_#$", uses=Use.TABLE),
    ),
    _azimuth("phi_12", "spin", r"$\phi_{12}$", "phi12"),
    _azimuth("phi_jl", "spin", r"$\phi_{JL}$"),
    Parameter("chi_eff", "spin", r"$\chi_\mathrm{eff}$", uses=DERIVED_ONLY),
    Parameter("chi_p", "spin", r"$\chi_\mathrm{p}$", uses=DERIVED_ONLY),
    *_of_each_body(
        Parameter("lambda_#", "tide", r"$\Lambda_#$", "", POSITIVE, BOUNDED, ("lambda#",), lal="TidalLambda#")
    ),
    Parameter("lambda_tilde", "tide", r"$\tilde{\Lambda}$", "", POSITIVE, DERIVED_ONLY | Use.PRIOR),
    Parameter("delta_lambda_tilde", "tide", r"$\delta\tilde{\Lambda}$", uses=RECAST | Use.CONSTRAINT),
    Parameter("luminosity_distance", "distance", "$d_L$", "Mpc", POSITIVE, REPORTED, ("distance",)),
    Parameter("redshift", "distance", "$z$", "", POSITIVE, BOUNDED, ("z",)),
    Parameter("comoving_distance", "distance", "$d_C$", "Mpc", POSITIVE),
    Parameter("network_snr", "distance", r"$\rho$", uses=Use.TABLE | Use.POINT),
    *_polar("theta_jn", "orientation", r"\theta_{JN}"),
    Parameter("iota", "orientation", r"$\iota$", "rad", AZIMUTH, RECAST, ("inclination",), is_polar=True),
    Parameter("cos_iota", "orientation", r"$\cos\iota$", "", SIGNED_UNIT, RECAST, is_polar=True),
    Parameter("viewing_angle", "orientation", r"$\Theta$", "rad", (0.0, math.pi / 2), Use.JUDGED),
    replace(_azimuth("psi", "orientation", r"$\psi$", "polarization", "polarisation"), period=math.pi),
    _azimuth("phase", "orientation", r"$\phi$", "coa_phase"),
    _azimuth("ra", "sky", r"$\alpha$", "longitude", "right_ascension"),
    Parameter(
        "dec",
        "sky",
        r"$\delta$",
        "rad",
        (-math.pi / 2, math.pi / 2),
        aliases=("latitude", "declination"),
        is_polar=True,
    ),
    _azimuth("azimuth", "sky", r"$\epsilon$", uses=Use.PRIOR),
    Parameter("zenith", "sky", r"$\kappa$", "rad", POLAR, Use.PRIOR, is_polar=True),
    Parameter("geocent_time", "time", "$t_c$", "s", aliases=("tc", "geocent_end_time", "gps_time")),
    *(Parameter(f"{name}_time", "time", rf"$t_\mathrm{{{name}}}$", "s", uses=Use.PRIOR) for name in DETECTORS),
    Parameter("eccentricity", "waveform", "$e$", "", UNIT, lal="Eccentricity"),
    replace(_azimuth("mean_per_ano", "waveform", r"$\ell$", "mean_anomaly"), lal="MeanPerAno"),
    *_of_each_body(Parameter("dquad_mon_#", "waveform", r"$\delta\kappa_#$", aliases=("dquad_mon#",), lal="dQuadMon#")),
    *_deviations("chi", r"\varphi", "minus2 minus1 0 1 2 3 4 5 5l 6 6l 7"),
    *_deviations("sigma", r"\sigma", "1 2 3 4"),
    *_deviations("beta", r"\beta", "1 2 3"),
    *_deviations("alpha", r"\alpha", "1 2 3 4 5"),
)
REGISTRY = {parameter.name: parameter for parameter in _ENTRIES}


def names_in(*groups: Group) -> tuple[str, ...]:
    return tuple(name for name, parameter in REGISTRY.items() if parameter.group in groups)


def names_for(use: Use) -> tuple[str, ...]:
    return tuple(name for name, parameter in REGISTRY.items() if use in parameter.uses)


def spin_names(body: str) -> tuple[str, ...]:
    return f"a_{body}", f"tilt_{body}", f"cos_tilt_{body}", f"chi_{body}", f"chi_{body}_in_plane"


ALIASES = {alias: parameter.name for parameter in _ENTRIES for alias in parameter.aliases}
NEAR_ALIASES = ALIASES | {
    "q": "mass_ratio",
    "spin1z": "chi_1",
    "spin2z": "chi_2",
    "snr": "network_snr",
    "inclination": "theta_jn",
    "iota": "theta_jn",
}
"""With names that are only sometimes the same quantity: good for a suggestion, and never for reading a value."""
PERIODS = {parameter.name: parameter.period for parameter in _ENTRIES if parameter.period}

MASSES = names_in("mass")
MASS_SCALES = ("mass_1", "mass_2", "chirp_mass", "total_mass")
MASS_RATIOS = ("mass_ratio", "symmetric_mass_ratio")
TRUE_DISTANCES = ("luminosity_distance", "redshift", "comoving_distance")
DISTANCES = names_in("distance")
SPIN_FORMS = (*spin_names("1"), *spin_names("2"))
"""Every way to state the size and tilt of a spin."""
SPIN_AZIMUTHS = ("phi_12", "phi_jl")
SPIN_ANGLES = ("a_1", "a_2", "tilt_1", "tilt_2", *SPIN_AZIMUTHS)
"""The six that bilby samples."""
CARTESIAN_SPINS = tuple(f"spin_{body}{axis}" for body in "12" for axis in "xyz")
PRECESSION = ("tilt_1", "tilt_2", "cos_tilt_1", "cos_tilt_2", "chi_1_in_plane", "chi_2_in_plane")
TIDES = names_in("tide")
COMPONENT_TIDES = ("lambda_1", "lambda_2")
INCLINATIONS = ("theta_jn", "cos_theta_jn")
EXTRINSIC = names_in("distance", "orientation", "sky", "time")
PROJECTION = ("ra", "dec", "psi", "geocent_time")
"""What turns two polarisations into a detector's signal."""
DETECTOR_TIMES = {f"{name}_time": name for name in DETECTORS}
PLACEMENT = ("zenith", "azimuth", *DETECTOR_TIMES)
"""The sky position and the time, as detectors see them."""
QUASI_CIRCULAR = ("mass_1", "mass_2", *SPIN_ANGLES, "theta_jn", "phase", "luminosity_distance")
"""What every waveform model takes."""
OPTIONAL_PHYSICS = tuple(parameter.name for parameter in _ENTRIES if parameter.lal)
"""What a waveform model may take besides. Each is 0 unless it is stated."""


def is_precessing(spins: Mapping[str, float]) -> bool:
    return any(abs(spins.get(f"a_{body}", 0) * math.sin(spins.get(f"tilt_{body}", 0))) > 1e-6 for body in "12")


def is_time_offset(time: float, trigger_time: float) -> bool:
    """A time is an offset from the trigger if it is under a day, and nearer to zero than to the trigger."""
    return abs(time) < SECONDS_IN_A_DAY and abs(time) < abs(time - trigger_time)


def range_problem(name: str, value: float) -> tuple[str, str] | None:
    return REGISTRY[name].range_problem(value) if name in REGISTRY else None
