"""Recorded strain, with its data-quality flags: HDF5, frames and text."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.names import STRAIN_FILE_NAME, detectors_named
from chirpcheck.formats.number_table import read_numbers, runs_of
from chirpcheck.formats.text import HDF5_ENDINGS, datasets_of, opened, read_bytes, reading, suffix

MAX_SAMPLES = 2**26  # GWOSC's largest file: 4,096 s at 16,384 Hz
# The bits of GWOSC's masks. A set bit means that the second passes.
QUALITY_BITS = ("DATA", "CBC_CAT1", "CBC_CAT2", "CBC_CAT3", "BURST_CAT1", "BURST_CAT2", "BURST_CAT3")
TRANSIENT_INJECTION_BITS = ("CBC_HW_INJ", "BURST_HW_INJ", "DETCHAR_HW_INJ")
# The highest frequency at which GWOSC's data hold, by its pages of technical details for O4 and O3GK. At 4,096 Hz the
# filter against aliasing spoils the rest, and at 16,384 Hz the calibration ends.
GWOSC_VALID_TO = {4096: 1700.0, 16384: 5000.0}
GWOSC_VALID_TO_AT = {("K1", 4096): 1500.0, ("K1", 16384): 1500.0, ("G1", 4096): 1620.0, ("G1", 16384): 6000.0}
GWOSC = re.compile("GWOSC|LOSC")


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
    is_gwosc: bool = False

    @property
    def valid_to(self) -> float:
        """The highest frequency that may be analysed."""
        rate, nyquist = round(self.sample_rate), self.sample_rate / 2
        stated = GWOSC_VALID_TO_AT.get((self.detector or "", rate), GWOSC_VALID_TO.get(rate, nyquist))
        return stated if self.is_gwosc else nyquist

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
    return channel[:2] if re.match(r"[A-Z]\d\b", channel) else None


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


def _hdf5_series(path: Path, name: str, dataset: Any) -> tuple[float, float, NDArray[np.float64]]:
    """The start, the rate and the samples. Each library reads its own layout, and GWOSC's is no library's."""
    if "Xstart" in dataset.attrs:
        return float(dataset.attrs["Xstart"]), 1 / float(dataset.attrs["Xspacing"]), np.asarray(dataset, float)
    if "delta_t" in dataset.attrs:
        from pycbc.types import load_timeseries

        series = load_timeseries(str(path), group=name)
        return float(series.start_time), 1 / series.delta_t, np.asarray(series.numpy(), float)
    from gwpy.timeseries import TimeSeries

    series = TimeSeries.read(str(path), path=name, format="hdf5")
    return float(series.t0.to_value("s")), 1 / float(series.dt.to_value("s")), np.asarray(series.value, float)


def _from_hdf5(path: Path, detector: str | None, channel: str | None) -> Strain:
    import h5py

    with h5py.File(path) as file:
        held = {
            name: dataset
            for name, dataset in datasets_of(file).items()
            if dataset.attrs.keys() & {"Xstart", "x0", "delta_t"} and "Hz" not in str(dataset.attrs.get("xunit"))
        }
        is_gwosc = "strain/Strain" in held
        name = "strain/Strain" if is_gwosc else _choose_channel(path, sorted(held), detector, channel)
        _require_size(path, held[name].size)
        start, rate, samples = _hdf5_series(path, name, held[name])
        masks = {"quality/simple/DQmask": QUALITY_BITS, "quality/injections/Injmask": TRANSIENT_INJECTION_BITS}
        flags = [
            flag
            for mask, bits in masks.items()
            if mask in file
            for flag in _mask_flags(file[mask][: MAX_SAMPLES // 16], start, bits[: file[mask].attrs.get("Bits")])
        ]
        source = f"{held[name].attrs.get('channel', name)} {name}"
        stated = file["meta/Detector"].asstr()[()] if "meta/Detector" in file else _detector_of(source)
        return Strain(path, stated, start, rate, samples, tuple(flags), is_gwosc or bool(GWOSC.search(source)))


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
    return Strain(
        path, _detector_of(name), start, rate, np.asarray(series.value, float), tuple(flags), bool(GWOSC.search(name))
    )


def _from_text(path: Path) -> Strain:
    head = read_bytes(path, 1, first=2000).decode("utf-8-sig", errors="replace")
    named = STRAIN_FILE_NAME.match(path.name)
    stated = detectors_named(" ".join(line for line in head.splitlines() if re.search("[a-df-zA-DF-Z]", line)))
    detector = stated[0] if len(stated) == 1 else None
    rate, span = re.search(r"(\d+) samples per second", head), re.search(r"starting GPS (\d+) duration (\d+)", head)
    if rate and span:  # GWOSC's own text, which can be too long for the general reader
        _require_size(path, int(rate[1]) * int(span[2]))
        with io.TextIOWrapper(opened(path), encoding="utf-8-sig") as stream:
            samples = np.loadtxt(islice(stream, MAX_SAMPLES + len(head)), ndmin=1)
        if samples.shape != (int(rate[1]) * int(span[2]),):
            raise InputError(
                f"{path}: has {len(samples)} samples, not the {span[2]} s of its header", "Download it again."
            )
        return Strain(path, detector, float(span[1]), float(rate[1]), samples, is_gwosc=True)
    table = read_numbers(path)
    rows, width = table.values.shape
    if width == 1 and named:
        return Strain(path, detector, float(named["start"]), rows / float(named["duration"]), table.values[:, 0])
    if width != 2 or rows < 2:
        raise InputError(f"{path}: does not say when each sample was taken", "Give two columns: GPS time and strain.")
    is_reversed = bool(table.header) and re.search("time|gps", table.header[1], re.IGNORECASE) is not None
    times, samples = table.in_unit(int(is_reversed), "s"), table.values[:, int(not is_reversed)]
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
        elif suffix(path) in HDF5_ENDINGS:
            strain = _from_hdf5(path, detector, channel)
        else:
            strain = _from_text(path)
    _require_size(path, len(strain.samples))
    if named := STRAIN_FILE_NAME.match(path.name):
        is_gwosc = strain.is_gwosc or bool(GWOSC.search(path.name))
        strain = replace(strain, detector=strain.detector or named["detector"], is_gwosc=is_gwosc)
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


def joined(parts: Sequence[Strain]) -> Strain:
    """Files that follow each other in time, given in any order. Where two overlap, they must hold the same."""
    first, *others = ordered = sorted(parts, key=lambda part: part.start_time)
    pieces = [first.samples]
    for earlier, later in pairwise(ordered):
        overlap = (earlier.end_time - later.start_time) * first.sample_rate
        shared = round(overlap)
        if (
            later.sample_rate != first.sample_rate
            or abs(overlap - shared) > 0.01
            or not 0 <= shared < len(later.samples)
        ):
            raise InputError(
                f"{later.path.name} (from GPS {later.start_time:.3f}, {later.sample_rate:g} Hz) does not continue "
                f"{earlier.path.name} (to GPS {earlier.end_time:.3f}, {earlier.sample_rate:g} Hz)",
                "Give files of one sample rate that follow each other with no gap.",
            )
        if shared and not np.array_equal(earlier.samples[-shared:], later.samples[:shared], equal_nan=True):
            raise InputError(
                f"{earlier.path.name} and {later.path.name} hold different strain for the same times",
                "Give files of one release.",
            )
        pieces.append(later.samples[shared:])
    if not others:
        return first
    quality = tuple(dict.fromkeys(flag for part in ordered for flag in part.quality))
    return replace(
        first, samples=np.concatenate(pieces), quality=quality, is_gwosc=any(part.is_gwosc for part in parts)
    )
