"""The containers that noise curves come in. Each gives every spectrum that the file holds."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError
from chirpcheck.formats.detector_data.names import detectors_named
from chirpcheck.formats.ligolw import read_frequency_series
from chirpcheck.formats.number_table import (
    FREQUENCY,
    NumberTable,
    by_frequency,
    frequency_column,
    from_array,
    read_numbers,
)
from chirpcheck.formats.text import HDF5_ENDINGS, datasets_of, reading, suffix

MAX_VALUES = 2**23
MAX_SPECTRA = 100


@dataclass(frozen=True, eq=False)
class Spectrum:
    label: str
    """The column's heading, or the path in the file, with any unit."""
    frequencies: NDArray[np.float64]
    values: NDArray[np.float64]
    title: str = ""
    """What the file says of all its spectra."""


def _require_size(path: Path, values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{path}: holds more than {MAX_VALUES:,} values, the limit", "Give a coarser curve.")


def _from_table(table: NumberTable, label: str = "") -> list[Spectrum]:
    width = table.values.shape[1]
    if width < 2:
        raise InputError(f"{table.path}: has one column", "A noise curve needs frequency in Hz and then the value.")
    for row in table.titles:
        promised = [name for name in row.cells if detectors_named(name)]
        if len(promised) >= width and FREQUENCY.match(row.cells[0]):
            raise InputError(
                f"{table.path}: its header names {len(promised)} detectors, but a column is missing", "Restore it."
            )
    labels = [name for i, name in enumerate(table.header) if i != frequency_column(table)] or [label] * (width - 1)
    frequencies, *columns = by_frequency(table).T
    return [Spectrum(name, frequencies, values, table.prose) for name, values in zip(labels, columns, strict=True)]


def _from_numpy(path: Path) -> list[Spectrum]:
    with reading(path, "a NumPy array", "Save frequencies and values as one array of numbers, with numpy.save."):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        _require_size(path, array.size)
        return _from_table(from_array(path, array))


def _from_dataset(path: Path, name: str, dataset: Any) -> list[Spectrum]:
    _require_size(path, dataset.size)
    if "delta_f" in dataset.attrs:
        from pycbc.types import load_frequencyseries

        series = load_frequencyseries(str(path), group=name)
        # pycbc_calculate_psd keeps single precision by scaling the strain.
        scale = float(dataset.file.attrs.get("dynamic_range_factor", 1)) ** 2
        frequencies = np.asarray(series.sample_frequencies.numpy(), float)
        return [Spectrum(name, frequencies, np.asarray(series.numpy(), float) / scale)]
    if dataset.ndim == 1:
        from gwpy.frequencyseries import FrequencySeries

        series = FrequencySeries.read(str(path), path=name, format="hdf5")
        label = f"{name} {series.channel or ''} ({series.unit})"
        return [Spectrum(label, series.frequencies.to_value("Hz"), np.asarray(series.value, float))]
    return _from_table(from_array(path, dataset[()]), name)


def _is_spectrum(name: str, dataset: Any) -> bool:
    """PyCBC's, gwpy's, or two columns as PESummary keeps them."""
    is_series = "delta_f" in dataset.attrs or str(dataset.attrs.get("xunit", "")).endswith("Hz")
    is_columns = dataset.ndim == 2 and 2 in dataset.shape and re.search("[ap]sd", name, re.IGNORECASE) is not None
    return dataset.dtype.kind == "f" and (is_series or is_columns)


def _from_hdf5(path: Path) -> list[Spectrum]:
    import h5py

    with reading(path, "HDF5"), h5py.File(path) as file:
        held = {name: dataset for name, dataset in datasets_of(file).items() if _is_spectrum(name, dataset)}
        if not 0 < len(held) <= MAX_SPECTRA:
            raise InputError(
                f"{path}: holds {len(held) or 'no'} noise curves",
                "Give one as PyCBC or gwpy saves a FrequencySeries, or a PESummary file with PSDs.",
            )
        return [spectrum for name, dataset in held.items() for spectrum in _from_dataset(path, name, dataset)]


def read_spectra(path: Path) -> list[Spectrum]:
    if suffix(path) == ".xml":
        return [Spectrum(name, *series) for name, series in sorted(read_frequency_series(path).items())]
    if suffix(path) in HDF5_ENDINGS:
        return _from_hdf5(path)
    return _from_numpy(path) if suffix(path) == ".npy" else _from_table(read_numbers(path))
