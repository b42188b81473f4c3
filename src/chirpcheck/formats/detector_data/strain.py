"""Recorded strain, with its data-quality flags: HDF5, frames and text."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.names import STRAIN_FILE_NAME
from chirpcheck.formats.table import read_numbers, runs_of
from chirpcheck.formats.text import opened, read_bytes, reading, suffix

MAX_SAMPLES = 2**26  # GWOSC's largest file: 4,096 s at 16,384 Hz
# The bits of GWOSC's masks. A set bit means that the second passes.
QUALITY_BITS = ("DATA", "CBC_CAT1", "CBC_CAT2", "CBC_CAT3", "BURST_CAT1", "BURST_CAT2", "BURST_CAT3")
TRANSIENT_INJECTION_BITS = ("CBC_HW_INJ", "BURST_HW_INJ", "DETCHAR_HW_INJ")


@dataclass(frozen=True)
class Flag:
    """GPS seconds that are not clean noise."""

    start: float
    end: float
    reason: str


@dataclass(frozen=True)
class Strain:
    path: Path
    detector: str | None
    """As the file states it."""
    start_time: float
    sample_rate: float
    samples: NDArray[np.float64]
    """NaN where the detector recorded nothing."""
    quality: tuple[Flag, ...] = ()
    """Seconds that fail a data-quality check or hold a transient hardware injection."""

    @property
    def end_time(self) -> float:
        return self.start_time + len(self.samples) / self.sample_rate

    @property
    def flags(self) -> tuple[Flag, ...]:
        """The quality flags and the gaps."""
        gaps = _stretches(~np.isfinite(self.samples), self.start_time, 1 / self.sample_rate, "no data")
        return (*self.quality, *gaps)


def _stretches(is_bad: NDArray[np.bool_], start: float, step: float, reason: str) -> Iterator[Flag]:
    for first, stop in runs_of(is_bad):
        yield Flag(start + first * step, start + stop * step, reason)


def _mask_flags(mask: NDArray[np.generic], start: float, bits: Sequence[str]) -> Iterator[Flag]:
    seconds = np.nan_to_num(mask).astype(int)
    for bit, name in enumerate(bits):
        yield from _stretches(seconds >> bit & 1 == 0, start, 1.0, name)


def _require_size(path: Path, samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"{path}: holds more than {MAX_SAMPLES:,} samples, the limit", "Cut it into shorter files.")


def _detector_of(channel: str) -> str | None:
    return channel[:2] if re.match(r"[A-Z]\d[:/]", channel) else None


def _choose_channel(path: Path, channels: Sequence[str], detector: str | None, channel: str | None) -> str:
    if channel in channels:
        return str(channel)
    own = [name for name in channels if _detector_of(name) == detector] or channels
    candidates = [name for name in own if name.upper().endswith("STRAIN")] or own
    if channel is None and len(candidates) == 1:
        return candidates[0]
    if not channels:
        raise InputError(f"{path}: holds no time series", "Give strain as GWOSC, gwpy or PyCBC writes it.")
    problem = f"has no channel {channel!r}" if channel else "has several channels"
    raise InputError(f"{path}: {problem}", f"Set the detector's `channel` to one of: {', '.join(candidates[:10])}.")


def _from_hdf5(path: Path, detector: str | None, channel: str | None) -> Strain:
    import h5py

    layouts = (("Xstart", "Xspacing"), ("x0", "dx"), ("start_time", "delta_t"))  # GWOSC, gwpy, PyCBC
    with h5py.File(path) as file:
        members: list[str] = []
        file.visit(members.append)
        timing = {name: keys for name in members for keys in layouts if keys[0] in file[name].attrs}
        is_gwosc = "strain/Strain" in timing
        name = "strain/Strain" if is_gwosc else _choose_channel(path, sorted(timing), detector, channel)
        _require_size(path, file[name].size)
        start, step = (float(file[name].attrs[key]) for key in timing[name])
        masks = {"quality/simple/DQmask": QUALITY_BITS, "quality/injections/Injmask": TRANSIENT_INJECTION_BITS}
        flags = [
            flag
            for mask, bits in masks.items()
            if mask in file
            for flag in _mask_flags(file[mask][: MAX_SAMPLES // 16], start, bits[: file[mask].attrs.get("Bits")])
        ]
        stated = file["meta/Detector"].asstr()[()] if "meta/Detector" in file else _detector_of(name)
        return Strain(path, stated, start, 1 / step, np.asarray(file[name], float), tuple(flags))


def _require_whole_frame(path: Path) -> None:
    """The frame library ends the process on a file that is cut short. A whole one ends in a record of 40 to 60 bytes,
    which starts with its own length."""
    with path.open("rb") as stream:
        is_frame = stream.read(4) == b"IGWD"
        stream.seek(max(0, path.stat().st_size - 60))
        tail = stream.read()
    lengths = {length: (length.to_bytes(8, "little"), length.to_bytes(8, "big")) for length in range(40, 61)}
    if not (is_frame and any(tail[-length:].startswith(marks) for length, marks in lengths.items())):
        raise InputError(f"{path}: is not a whole frame file", "Download or copy it again.")


def _from_frame(path: Path, detector: str | None, channel: str | None) -> Strain:
    from gwpy.io.gwf import get_channel_names
    from gwpy.timeseries import TimeSeries

    _require_whole_frame(path)
    channels = get_channel_names(str(path))
    name = _choose_channel(path, channels, detector, channel)
    series = TimeSeries.read(str(path), name)
    flags: list[Flag] = []
    for ending, bits in (("DQMASK", QUALITY_BITS), ("INJMASK", TRANSIENT_INJECTION_BITS)):
        if (mask := name.removesuffix("STRAIN") + ending) in channels:
            flags += _mask_flags(TimeSeries.read(str(path), mask).value, float(series.t0.value), bits)
    start, rate = float(series.t0.value), float(series.sample_rate.value)
    return Strain(path, _detector_of(name), start, rate, np.asarray(series.value, float), tuple(flags))


def _from_text(path: Path) -> Strain:
    head = read_bytes(path, 1, first=2000).decode("utf-8-sig", errors="replace")
    named = STRAIN_FILE_NAME.match(path.name)
    detector = named["detector"] if named else None
    rate, span = re.search(r"(\d+) samples per second", head), re.search(r"starting GPS (\d+) duration (\d+)", head)
    if rate and span:  # GWOSC's own text, which can be too long for the general reader
        _require_size(path, int(rate[1]) * int(span[2]))
        with io.TextIOWrapper(opened(path), encoding="utf-8-sig") as stream:
            samples = np.loadtxt(islice(stream, MAX_SAMPLES + len(head)), ndmin=1)
        if samples.shape != (int(rate[1]) * int(span[2]),):
            raise InputError(
                f"{path}: has {len(samples)} samples, not the {span[2]} s of its header", "Download it again."
            )
        return Strain(path, detector, float(span[1]), float(rate[1]), samples)
    table = read_numbers(path)
    rows, width = table.values.shape
    if width == 1 and named:
        return Strain(path, detector, float(named["start"]), rows / float(named["duration"]), table.values[:, 0])
    if width != 2 or rows < 2:
        raise InputError(f"{path}: does not say when each sample was taken", "Give two columns: GPS time and strain.")
    is_reversed = bool(table.header) and re.search("time|gps", table.header[1], re.IGNORECASE) is not None
    times, samples = table.values.T[::-1] if is_reversed else table.values.T
    step = (times[-1] - times[0]) / (rows - 1)
    uneven = ~(np.abs(np.diff(times) - step) < step / 2)
    if uneven.any():
        raise InputError(
            f"{path}, line {table.lines[np.argmax(uneven) + 1]}: the times are not evenly spaced",
            "Give GPS time and strain, with no row missing and the times written to a microsecond.",
        )
    # GPS times are written with too few digits to give the rate exactly.
    return Strain(path, detector, float(times[0]), float(max(1, round(1 / step))), samples)


def read_strain(path: Path, detector: str | None = None, channel: str | None = None) -> Strain:
    with reading(path, "strain", "Give a whole HDF5, frame (.gwf) or text file."):
        if suffix(path) == ".gwf":
            strain = _from_frame(path, detector, channel)
        elif suffix(path) in (".hdf5", ".hdf", ".h5"):
            strain = _from_hdf5(path, detector, channel)
        else:
            strain = _from_text(path)
    _require_size(path, len(strain.samples))
    if detector and strain.detector not in (None, detector):
        raise InputError(
            f"{path}: holds {strain.detector}'s strain, but is given for {detector}", f"Give {detector}'s file."
        )
    recorded = np.abs(strain.samples[np.isfinite(strain.samples)])
    if strain.samples.ndim != 1 or not recorded.any():
        raise InputError(f"{path}: holds no recorded strain", "Give a time when the detector was observing.")
    if recorded.max() > 1e-10:
        raise InputError(
            f"{path}: values reach {recorded.max():.0e}, where strain is below 1e-15",
            "Give calibrated strain that has not been whitened or rescaled.",
        )
    return strain
