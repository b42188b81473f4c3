"""Strain and PSDs on the frequency bins of the band: all that RECOVER sees of the world."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chirpcheck.artifacts.parquet import read_columns, write_columns
from chirpcheck.campaign.settings import Segment


def band_bins(segment: Segment) -> slice:
    """The bins from f_low to f_high, counted from 0 Hz. The Nyquist bin is real, so it is left out."""
    nyquist = round(segment.duration * segment.sample_rate / 2)
    first = int(np.ceil(segment.f_low * segment.duration - 1e-9))
    last = int(np.floor(segment.f_high * segment.duration + 1e-9))
    return slice(first, min(last + 1, nyquist))


def band_frequencies(segment: Segment) -> NDArray[np.float64]:
    bins = band_bins(segment)
    return np.arange(bins.start, bins.stop) / segment.duration


def write_data(path: Path, segment: Segment, strain: Mapping[str, NDArray[np.complex128]]) -> None:
    """`strain` is the Fourier transform, in 1/Hz, with time counted from the segment's start."""
    columns = {"frequency": band_frequencies(segment)}
    for detector in sorted(strain):
        columns |= {f"{detector}_real": strain[detector].real, f"{detector}_imag": strain[detector].imag}
    write_columns(path, columns, json.dumps({"start_time": segment.start_time, "duration": segment.duration}))


def write_psd(path: Path, segment: Segment, psd: Mapping[str, NDArray[np.float64]]) -> None:
    write_columns(path, {"frequency": band_frequencies(segment)} | dict(sorted(psd.items())))


@dataclass(frozen=True)
class Observation:
    detectors: tuple[str, ...]
    frequencies: NDArray[np.float64]
    strain: NDArray[np.complex128]
    """One row a detector."""
    psd: NDArray[np.float64]

    @classmethod
    def read(cls, data: Path, psd: Path) -> Self:
        strain, _ = read_columns(data)
        curves, _ = read_columns(psd)
        detectors = tuple(name for name in curves if name != "frequency")
        return cls(
            detectors,
            strain["frequency"],
            np.array([strain[f"{name}_real"] + 1j * strain[f"{name}_imag"] for name in detectors]),
            np.array([curves[name] for name in detectors]),
        )
