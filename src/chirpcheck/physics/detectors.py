"""The detectors that are known by name. This needs no library; `sites` has their geometry."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KnownDetector:
    aliases: tuple[str, ...] = ()
    """What headers and file names call it, in lower case. Only detectors that have taken data have any."""
    bilby_name: str | None = None
    """Where bilby has it."""
    in_lal: bool = True
    corner: int | None = None
    """Of bilby's triangle."""


DETECTORS = {
    "H1": KnownDetector(("lho", "hanford"), "H1"),
    "L1": KnownDetector(("llo", "livingston"), "L1"),
    "V1": KnownDetector(("virgo",), "V1"),
    "K1": KnownDetector(("kagra",), "K1"),
    "I1": KnownDetector(("lio", "india"), "A1"),
    "G1": KnownDetector(("geo", "geo600"), "GEO600"),
    **{name: KnownDetector(bilby_name=name, in_lal=False) for name in ("A1", "CE", "NEMO")},  # LAL's A1 is a bar
    **{f"ET{corner}": KnownDetector(bilby_name="ET", in_lal=False, corner=corner) for corner in (1, 2, 3)},
    **{name: KnownDetector() for name in ("E1", "E2", "E3", "H2", "T1", "V0", "C1")},
}
TRIANGLES = ("ET",)
"""Each stands for its three interferometers."""
MAX_DETECTORS = 12
