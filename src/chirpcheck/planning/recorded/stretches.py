"""Choosing segments of recorded strain."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from chirpcheck.artifacts.plan import Stretch
from chirpcheck.campaign.inject import Noise
from chirpcheck.campaign.recover import Analysis
from chirpcheck.campaign.settings import DetectorName
from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.catalogue import COMPLETE_UNTIL
from chirpcheck.formats.detector_data.strain import Strain
from chirpcheck.physics.settings import Segment
from chirpcheck.planning.recorded.known_events import around, event_intervals
from chirpcheck.simulate.recorded import PADDING, recorded_strain

Interval = tuple[float, float]
EVENT_RELEASE_SECONDS = 32  # GWOSC publishes files of this length only round an event, which lies 15 to 17 s in


def event_stretch(
    files: str | Sequence[str], name: DetectorName, analysis: Analysis, inputs: Path
) -> tuple[Stretch, list[str]]:
    """The segment at the trigger, and a note for each data-quality flag in it."""
    files = (files,) if isinstance(files, str) else tuple(files)
    strain, segment = _read(files, name, analysis, inputs), analysis.segment
    span = (segment.start_time, segment.start_time + segment.duration)
    rounding = 0.49 / strain.sample_rate
    if span[0] < strain.start_time - rounding or span[1] > strain.end_time + rounding:
        raise InputError(
            f"{_names(files)} covers GPS {strain.start_time:.12g} to {strain.end_time:.12g}, and the segment is "
            f"{span[0]:.1f} to {span[1]:.1f}",
            "correct segment.trigger_time, or list the file that continues it too",
        )
    inside = (span[0] + rounding, span[1] - rounding)
    if gaps := [gap for gap in strain.flags if gap not in strain.quality and _overlap((gap.start, gap.end), inside)]:
        raise InputError(
            f"{name} has no data from GPS {gaps[0].start:.1f}", f"shorten the segment, or leave {name} out"
        )
    flags = sorted({flag.reason for flag in strain.quality if _overlap((flag.start, flag.end), span)})
    notes = [f"{name}'s segment is flagged ({', '.join(flags)}) and is analysed as it is."] if flags else []
    return _stretch(files, span[0], clean_starts(strain, segment, [span]), analysis), notes


def noise_stretches(noise: Noise, name: DetectorName, count: int, analysis: Analysis, inputs: Path) -> list[Stretch]:
    """`count` segments that share no sample, since shared noise would make the error bars too small."""
    stretches: list[Stretch] = []
    taken = list(noise.exclude or ())
    for file in (noise.strain or {})[name]:
        strain = _read((file,), name, analysis, inputs)
        if strain.end_time > COMPLETE_UNTIL and noise.exclude is None:
            raise InputError(
                f"{Path(file).name} is from after 16 January 2024, where the list of known signals is not complete",
                "give the GPS intervals of any signals in it as noise.exclude, or exclude: [] if there are none",
            )
        starts = clean_starts(strain, analysis.segment, taken)
        taken.append((strain.start_time, strain.end_time))  # another file may hold the same seconds
        if len(starts) > _off_source_count(analysis):
            stretches += [_stretch((file,), start, starts, analysis) for start in starts[: count - len(stretches)]]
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
    blocked += [*excluded, *event_intervals().values()]
    whole = (strain.start_time, strain.end_time)
    if segment.duration <= len(strain.samples) / strain.sample_rate < segment.duration + 2 * PADDING + 1:
        return [] if any(_overlap(whole, each) for each in blocked) else [strain.start_time]  # it has no room to spare
    blocked.append((strain.end_time - PADDING, math.inf))
    if round(strain.end_time - strain.start_time) == EVENT_RELEASE_SECONDS:
        blocked.append(around(strain.start_time + EVENT_RELEASE_SECONDS / 2))
    starts: list[float] = []
    free = strain.start_time + PADDING
    for start, end in sorted(blocked):
        first, room = math.ceil(free), min(start, strain.end_time - PADDING)
        starts += [first + k * segment.duration for k in range(math.floor((room - first) / segment.duration))]
        free = max(free, min(end, strain.end_time))
    return starts


def _stretch(files: Sequence[str], start: float, starts: Sequence[float], analysis: Analysis) -> Stretch:
    if not (needed := _off_source_count(analysis)):
        return Stretch(file=files[0], following=tuple(files[1:]), start=start)
    nearest = sorted((other for other in starts if other != start), key=lambda other: abs(other - start))[:needed]
    if len(nearest) < needed:
        raise InputError(
            f"the PSD estimate needs {needed} clean segments, and {_names(files)} has {len(nearest)}",
            "lower recover.psd.segments, or give a longer file",
        )
    return Stretch(file=files[0], following=tuple(files[1:]), start=start, off_source=tuple(sorted(nearest)))


def _off_source_count(analysis: Analysis) -> int:
    return 0 if analysis.recover.psd.estimate == "known" else analysis.recover.psd.segments


def _overlap(first: Interval, second: Interval) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _names(files: Sequence[str]) -> str:
    return " with ".join(Path(file).name for file in files)


def _read(files: Sequence[str], name: DetectorName, analysis: Analysis, inputs: Path) -> Strain:
    strain, segment = recorded_strain(files, name, analysis, inputs), analysis.segment
    if strain.sample_rate < 2 * segment.f_high:
        raise InputError(
            f"{_names(files)} is sampled at {strain.sample_rate:g} Hz",
            f"lower segment.f_high to {strain.valid_to:g}",
        )
    if (analysis.detectors[name].f_high or segment.f_high) > strain.valid_to:
        raise InputError(
            f"{_names(files)} holds only to about {strain.valid_to:g} Hz, as GWOSC states",
            f"lower f_high to that{', or give the file at 16 kHz' if strain.sample_rate < 16384 else ''}",
        )
    if (segment.duration * strain.sample_rate) % 1:
        raise InputError(f"segment.duration must be a whole number of {_names(files)}'s samples", "change it")
    return strain
