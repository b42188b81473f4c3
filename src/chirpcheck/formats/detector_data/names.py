"""The names that detectors go by in headers and file names."""

import re

from chirpcheck.physics.detectors import DETECTORS

# Such as H-H1_LOSC_4_V2-1126259446-32.hdf5.
STRAIN_FILE_NAME = re.compile(r"[A-Z]+-(?P<detector>[A-Z]\d)?[^-]*-(?P<start>\d{9,10})-(?P<duration>\d+)\.")


def detectors_named(text: str) -> list[str]:
    words = re.split(r"[^a-z0-9]+", text.lower())
    return [name for name, known in DETECTORS.items() if not {name.lower(), *known.aliases}.isdisjoint(words)]
