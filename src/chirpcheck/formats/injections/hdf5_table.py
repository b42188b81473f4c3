"""Injections in HDF5: PyCBC's layout, a bilby result's injection, and the tables of pandas and astropy."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_truth import reference_frequency, stated_truth
from chirpcheck.formats.injections.columns import column, with_unit
from chirpcheck.formats.injections.records import Record, TableFile, from_columns, posterior_samples
from chirpcheck.formats.text import datasets_of, reading, shorten

MAX_INJECTIONS = 1_000_000


def _rows(table: TableFile, dataset: Any) -> Any:
    if dataset.ndim and min(len(dataset), table.first or len(dataset)) > MAX_INJECTIONS:
        raise InputError(f"{table.path}: holds more than {MAX_INJECTIONS:,} injections, the limit", "Give `first`.")
    return dataset[: table.first] if dataset.ndim else np.asarray(dataset[()])


def _of_bilby(file: Any) -> dict[str, Any]:
    truth = {name: each[()] for name, each in datasets_of(file["injection_parameters"]).items() if not each.ndim}
    stated = reference_frequency(file)
    return stated_truth(truth) | {"reference_frequency": 0 if stated is None else stated[()]}


def _of_pandas(table: TableFile, group: Any) -> dict[str, Any]:
    """A block holds the columns of one type. Text is pickled there, and stays unread."""
    columns = {}
    for block in range(group.attrs["nblocks"]):
        values = group[f"block{block}_values"]
        for index, name in enumerate(group[f"block{block}_items"][()].astype(str)):
            columns[str(name)] = _rows(table, values)[:, index].tolist() if values.ndim == 2 else "text"
    return columns


def _of_pycbc(table: TableFile, group: Any) -> dict[str, Any]:
    """A dataset for each parameter that varies, and an attribute for each that does not."""
    static = [str(name) for name in np.asarray(group.attrs.get("static_args", [])).astype(str)]
    static += [name for name in group.attrs if column(name).role == "parameter" and name not in group]
    columns = {name: group.attrs[name] for name in static}
    datasets = datasets_of(group)
    for name, dataset in datasets.items():
        if dataset.ndim > 1 or "/" in name:
            raise InputError(
                f"{table.path}: {shorten(name)} is not a column", "Give a file from pycbc_create_injections."
            )
        unit = np.asarray(dataset.attrs.get("unit", dataset.attrs.get("units", ""))).astype(str)
        columns[with_unit(name, str(unit))] = _rows(table, dataset).tolist()
    if len({len(dataset) for dataset in datasets.values() if dataset.ndim}) > 1:
        raise InputError(f"{table.path}: its columns differ in length", "Give each the same number of values.")
    if "injtype" in group.file.attrs or "static_args" in group.attrs:
        return with_pycbc_defaults(table, columns)
    return columns


def with_pycbc_defaults(table: TableFile, columns: dict[str, Any]) -> dict[str, Any]:
    if any(column(name).name == "phase" for name in columns):
        return columns
    table.note("coa_phase is not given, so it is 0, as in PyCBC.")
    return columns | {"coa_phase": 0.0}


def _columns(table: TableFile, file: Any) -> dict[str, Any]:
    if hasattr(file.get("injection_parameters"), "keys"):
        return _of_bilby(file)
    datasets = datasets_of(file)
    if any(re.search(r"posterior|(^|/)samples(/|$)", name) for name in datasets):
        raise posterior_samples(table.path)
    if (kind := file.attrs.get("injtype", "cbc")) not in ("cbc", b"cbc"):
        raise InputError(f"{table.path}: holds injections of type {kind}", "Give compact binaries (injtype cbc).")
    frames = [dataset.parent for name, dataset in datasets.items() if name.endswith("/block0_items")]
    if len(frames) == 1:
        return _of_pandas(table, frames[0])
    if len(datasets) == 1 and (only := next(iter(datasets.values()))).dtype.names:
        rows = _rows(table, only)
        return {name: rows[name].tolist() for name in only.dtype.names}
    return _of_pycbc(table, file.get("injections", file))


def from_hdf5(table: TableFile) -> Iterator[Record]:
    import h5py

    with reading(table.path, "an HDF5 table"), h5py.File(table.path) as file:
        return from_columns(table.path, _columns(table, file))
