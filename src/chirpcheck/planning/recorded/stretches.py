"""Choosing segments of recorded strain."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from chirpcheck.artifacts.plan import Stretch
from chirpcheck.campaign.inject import Noise
from chirpcheck.campaign.recover import Analysis
from chirpcheck.campaign.settings import DetectorName
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.strain import Strain
from chirpcheck.physics.settings import Segment
from chirpcheck.planning.recorded.known_events import around, event_intervals
from chirpcheck.simulate.recorded import PADDING, recorded_strain

Interval = tuple[float, float]
EVENT_RELEASE_SECONDS = 32  # GWOSC publishes files of this length only round an event, which lies 15 to 17 s in


def event_stretch(file: str, name: DetectorName, analysis: Analysis, inputs: Path) -> tuple[Stretch, list[str]]:
    """The segment at the trigger, and a note for each data-quality flag in it."""
    strain, segment = _read(file, name, analysis, inputs), analysis.segment
    span = (segment.start_time, segment.start_time + segment.duration)
    padded = (span[0] - PADDING, span[1] + PADDING)
    if padded[0] < strain.start_time or padded[1] > strain.end_time:
        raise InputError(
            f"{Path(file).name} covers GPS {strain.start_time:.0f} to {strain.end_time:.0f}, and the segment needs "
            f"{padded[0]:.1f} to {padded[1]:.1f}",
            "correct segment.trigger_time, or give a longer file",
        )
    if gaps := [gap for gap in strain.flags if gap not in strain.quality and _overlap((gap.start, gap.end), padded)]:
        raise InputError(
            f"{name} has no data from GPS {gaps[0].start:.1f}", f"shorten the segment, or leave {name} out"
        )
    flags = sorted({flag.reason for flag in strain.quality if _overlap((flag.start, flag.end), span)})
    notes = [f"{name}'s segment is flagged ({', '.join(flags)}) and is analysed as it is."] if flags else []
    return _stretch(file, span[0], clean_starts(strain, segment, [span]), analysis), notes


def noise_stretches(noise: Noise, name: DetectorName, count: int, analysis: Analysis, inputs: Path) -> list[Stretch]:
    """`count` segments that share no sample, since shared noise would make the error bars too small."""
    stretches: list[Stretch] = []
    taken = list(noise.exclude)
    for file in (noise.strain or {})[name]:
        strain = _read(file, name, analysis, inputs)
        starts = clean_starts(strain, analysis.segment, taken)
        taken.append((strain.start_time, strain.end_time))  # another file may hold the same seconds
        if len(starts) > _off_source_count(analysis):
            stretches += [_stretch(file, start, starts, analysis) for start in starts[: count - len(stretches)]]
    if len(stretches) < count:
        estimate = (
            f", in files that also hold {k} more for the PSD estimate" if (k := _off_source_count(analysis)) else ""
        )
        raise InputError(
            f"{count} units each need their own {analysis.segment.duration:g} s of clean {name} strain{estimate}, and "
            f"there are {len(stretches)} such segments once flagged data and known events are left out",
            f"add files, or use fewer injections{', repeats or psd.segments' if k else ' or repeats'}",
        )
    return stretches


def clean_starts(strain: Strain, segment: Segment, excluded: Iterable[Interval]) -> list[float]:
    """GPS starts of consecutive segments that touch no flag, event or excluded interval."""
    blocked = [(flag.start - PADDING, flag.end + PADDING) for flag in strain.flags]
    blocked += [*excluded, *event_intervals().values(), (strain.end_time - PADDING, math.inf)]
    if round(strain.end_time - strain.start_time) == EVENT_RELEASE_SECONDS:
        blocked.append(around(strain.start_time + EVENT_RELEASE_SECONDS / 2))
    starts: list[float] = []
    free = strain.start_time + PADDING
    for start, end in sorted(blocked):
        first, room = math.ceil(free), min(start, strain.end_time - PADDING)
        starts += [first + k * segment.duration for k in range(math.floor((room - first) / segment.duration))]
        free = max(free, min(end, strain.end_time))
    return starts


def _stretch(file: str, start: float, starts: Sequence[float], analysis: Analysis) -> Stretch:
    if not (needed := _off_source_count(analysis)):
        return Stretch(file=file, start=start)
    nearest = sorted((other for other in starts if other != start), key=lambda other: abs(other - start))[:needed]
    if len(nearest) < needed:
        raise InputError(
            f"the PSD estimate needs {needed} clean segments, and {Path(file).name} has {len(nearest)}",
            "lower recover.psd.segments, or give a longer file",
        )
    return Stretch(file=file, start=start, off_source=tuple(sorted(nearest)))


def _off_source_count(analysis: Analysis) -> int:
    return 0 if analysis.recover.psd.estimate == "known" else analysis.recover.psd.segments


def _overlap(first: Interval, second: Interval) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _read(file: str, name: DetectorName, analysis: Analysis, inputs: Path) -> Strain:
    strain, segment = recorded_strain(inputs / file, name, analysis.detectors[name].channel), analysis.segment
    if strain.sample_rate < 2 * segment.f_high:
        raise InputError(
            f"{Path(file).name} is sampled at {strain.sample_rate:g} Hz", "lower segment.f_high to half of that"
        )
    if (segment.duration * strain.sample_rate) % 1:
        raise InputError(f"segment.duration must be a whole number of {Path(file).name}'s samples", "change it")
    return strain
