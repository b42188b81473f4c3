"""The signals in the catalogues of LIGO, Virgo and KAGRA."""

import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

COMPLETE_UNTIL = 1389456018
"""The end of O4a, in GPS seconds: 16 January 2024, 16:00 UTC."""
KNOWN_BY_THEIR_DAY = ("GW151012_095443", "GW190521_030229", "GW230814_230901")  # though that day has another


@dataclass(frozen=True)
class Event:
    name: str
    published_time: float | None
    length: float
    """Seconds before the merger."""

    @property
    def time(self) -> float:
        import numpy  # noqa: F401, I001  LAL's bindings crash the process unless NumPy is loaded before them.
        import lal

        return self.published_time or float(lal.UTCToGPS(time.strptime(self.name, "GW%y%m%d_%H%M%S")))


@cache
def catalogue() -> tuple[Event, ...]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return tuple(Event(name, None if gps == "-" else float(gps), float(length)) for name, gps, length in rows)


def published_time(name: str) -> float | None:
    """To a tenth of a second, for a name such as GW150914 or GW190521_074359."""
    found = [event for event in catalogue() if event.published_time and name in (event.name, event.name[:8])]
    found = [event for event in found if event.name in KNOWN_BY_THEIR_DAY] or found
    return found[0].published_time if len(found) == 1 else None
