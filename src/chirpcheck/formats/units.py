"""The units that files state, and their factors to ours."""

import math
import re

from chirpcheck.physics.parameters import SOLAR_MASS

PARSEC = 3.085677581491367e16  # m
FACTORS: dict[str, dict[str, float]] = {
    "rad": {"rad|radians?": 1, "degs?|degrees?|°": math.pi / 180, "h|hrs?|hours?": math.pi / 12, "mrad": 1e-3},
    "Mpc": {"mpc|megaparsecs?": 1, "gpc|gigaparsecs?": 1e3, "kpc": 1e-3, "pc|parsecs?": 1e-6, "m": 1e-6 / PARSEC},
    "s": {"s|secs?|seconds?|gps(_?s|_?seconds)?": 1, "ms|milliseconds?": 1e-3, "ns": 1e-9},
    "Hz": {"hz": 1, "khz": 1e3},
    SOLAR_MASS: {"m_?(sun|sol|odot|☉|⊙)|solar_?mass(es)?|solmass": 1, "kg": 1 / 1.988409870698051e30},
}
NO_UNIT = re.compile(r"|-+|none|dimensionless|unitless")
BRACKETED = re.compile(r"(.*?)[\s_]*[(\[](.*)[)\]]", re.DOTALL)
APPENDED = re.compile(r"(.*?)[\s_/]+(?:in[\s_])?([^\s_/]+)", re.DOTALL)
# A word of a comment, unless it measures something, as in "16 kHz".
IN_PROSE = re.compile(r"(?<![a-z\d.])(?<![\d.] )([a-z]{2,}|°)(?![a-z]| of freedom)", re.IGNORECASE)
OTHER_MEANINGS = ("NS", "MS", "PC", "hr")  # such as a neutron star


def _plain(unit: str) -> str:
    return re.sub(r"[\s$\\{}()\[\]]", "", unit).lower()


def factor(unit: str, standard: str) -> float | None:
    """What turns a value in `unit` into one in `standard`. None if the unit measures something else, or is unknown."""
    if NO_UNIT.fullmatch(plain := _plain(unit)):
        return 1.0
    return next((value for names, value in FACTORS.get(standard, {}).items() if re.fullmatch(names, plain)), None)


def is_unit(text: str) -> bool:
    return not NO_UNIT.fullmatch(_plain(text)) and any(factor(text, standard) for standard in FACTORS)


def split_unit(heading: str) -> tuple[str, str]:
    """The name and the unit of `ra (deg)`, `ra_deg` or `ra / deg`."""
    heading = heading.strip()[:200]
    if parts := BRACKETED.fullmatch(heading):
        return parts[1], parts[2]
    parts = APPENDED.fullmatch(heading)
    return (parts[1], parts[2]) if parts and is_unit(parts[2]) else (heading, "")


def units_in(prose: str, standard: str) -> dict[str, float]:
    """The words that are units of that kind, with their factors."""
    words = [word for word in IN_PROSE.findall(prose) if word not in OTHER_MEANINGS and is_unit(word)]
    return {word: value for word in words if (value := factor(word, standard))}
