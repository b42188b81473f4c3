"""The names that detectors go by in headers and file names."""

import re
from pathlib import Path

from chirpcheck.errors import InputError
from chirpcheck.physics.detectors import DETECTORS

# Such as H-H1_LOSC_4_V2-1126259446-32.hdf5.
STRAIN_FILE_NAME = re.compile(r"[A-Z]+-(?P<detector>[A-Z]\d)?[^-]*-(?P<start>\d{9,10})-(?P<duration>\d+)\.")
LIGO = ("H1", "L1", "I1")


def _words(text: str) -> set[str]:
    """A lower-case v1 is a version."""
    return set(re.split(r"[^a-z0-9]+", re.sub(r"(?<=[\w)][ _-])v1(?![_a-z])", "", text).lower()))


def detectors_named(text: str) -> list[str]:
    words = _words(text)
    return [name for name, known in DETECTORS.items() if known.aliases and words & {name.lower(), *known.aliases}]


def require_detector(path: Path, text: str, detector: str | None, what: str, fix: str = "") -> None:
    """Refuse a file whose own words say that it is another detector's."""
    named = detectors_named(text)
    is_any_ligo = detector in LIGO and set(named).isdisjoint(LIGO) and _words(text) & {"ligo", "aligo"}
    if detector and named and detector not in named and not is_any_ligo:
        raise InputError(
            f"{path}: says that it holds {named[0]}'s {what}, but is given for {detector}",
            f"Give {detector}'s file{fix}.",
        )
