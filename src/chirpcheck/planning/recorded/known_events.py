"""The seconds of recorded strain that hold a catalogued signal."""

from functools import cache

from chirpcheck.formats.detector_data.catalogue import catalogue

BEFORE, AFTER = 6.0, 2.0  # seconds round the merger of two black holes


def around(merger: float, before: float = BEFORE) -> tuple[float, float]:
    return merger - before, merger + AFTER


@cache
def event_intervals() -> dict[str, tuple[float, float]]:
    """GPS start and end, by name."""
    return {event.name: around(event.time // 1, event.length) for event in catalogue()}
