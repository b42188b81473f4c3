"""The detectors that are known by name. This needs no science library; `sites` has their geometry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownDetector:
    aliases: tuple[str, ...] = ()
    """What headers and file names call it, in lower case."""
    bilby_name: str | None = None
    """Where that is not LAL's."""


DETECTORS = {
    "H1": KnownDetector(("lho", "hanford")),
    "L1": KnownDetector(("llo", "livingston")),
    "V1": KnownDetector(("virgo",)),
    "K1": KnownDetector(("kagra",)),
    "I1": KnownDetector(("lio", "india"), "A1"),
    "G1": KnownDetector(("geo", "geo600"), "GEO600"),
}
