"""The names that detectors go by in headers and file names."""

import re

SITES = {
    "H1": "h1|lho|hanford",
    "L1": "l1|llo|livingston",
    "V1": "v1|virgo",
    "K1": "k1|kagra",
    "I1": "i1|lio|india",
    "G1": "g1|geo|geo600",
}
# Such as H-H1_LOSC_4_V2-1126259446-32.hdf5.
STRAIN_FILE_NAME = re.compile(r"[A-Z]+-(?P<detector>[A-Z]\d)?[^-]*-(?P<start>\d{9,10})-(?P<duration>\d+)\.")


def detectors_named(text: str) -> list[str]:
    words = re.split(r"[^a-z0-9]+", text.lower())
    return [name for name, aliases in SITES.items() if any(re.fullmatch(aliases, word) for word in words)]
