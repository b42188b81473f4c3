"""Strain and PSDs on the frequency bins of the band: all that RECOVER sees of the world."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chirpcheck.artifacts.parquet import read_columns, write_columns
from chirpcheck.physics.band import band_frequencies
from chirpcheck.physics.settings import Segment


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
