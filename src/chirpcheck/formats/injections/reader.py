"""Injection tables of every kind, as rows under bilby's names."""

import math
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError
from chirpcheck.formats.injections import containers as sources
from chirpcheck.formats.injections.columns import ALIASES, PARAMETERS, UNIT, Role, canonical, role
from chirpcheck.formats.injections.pycbc_config import read_pycbc_config
from chirpcheck.formats.names import unknown_parameter
from chirpcheck.formats.table import to_number
from chirpcheck.formats.text import shorten, suffix
from chirpcheck.physics.binary import BinaryError, Conventions, standard_binary

HDF5_ENDINGS = (".hdf", ".hdf5", ".h5")
PYCBC_ENDINGS = (".ini", *HDF5_ENDINGS)
READERS = {
    ".json": sources.from_json,
    ".xml": sources.from_xml,
    ".prior": sources.from_prior_file,
    **dict.fromkeys(HDF5_ENDINGS, sources.from_hdf5),
}


@dataclass(frozen=True)
class InjectionTable:
    rows: list[dict[str, float]]
    notes: list[str]
    """What was assumed, and which of the file's columns are not used."""


@lru_cache(maxsize=1024)
def _meaning(column: str) -> tuple[str, Role]:
    return canonical(column), role(canonical(column))


def _number(column: str, value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    number = to_number(str(value)) if is_number or isinstance(value, str) else None
    if number is None or not math.isfinite(number):
        found = "is empty" if value in ("", None) else f"is {shorten(str(value))}"
        raise BinaryError(f"{column} {found}", "Write a plain, finite number there.")
    return number


def _unknown(column: str) -> BinaryError:
    if (unit := UNIT.search(column)) and _meaning(column[: unit.start()])[1] == "parameter":
        return BinaryError(f"{shorten(column)} has another unit", "Convert it: solar masses, Mpc, radians and seconds.")
    reason, hint = unknown_parameter(column, (*PARAMETERS, *ALIASES)) if column else ("a column has no name", "")
    return BinaryError(reason, f"{hint} Rename the column, or remove it if it does not describe the binary.".lstrip())


def _stated(record: sources.Record, unused: dict[Role, dict[str, None]]) -> dict[str, float]:
    values: dict[str, float] = {}
    for column, value in record.fields:
        name, kind = _meaning(column)
        if kind == "parameter":
            number = _number(column, value)
            if values.setdefault(name, number) != number:
                raise BinaryError(f"{name} is given twice, as {values[name]:g} and {number:g}", "Remove one column.")
        elif kind == "unmodelled":
            if _number(column, value) != 0:
                raise BinaryError(
                    f"{column} is {value}, which cannot be injected", "Set it to 0, or remove the column."
                )
        elif kind == "unknown":
            if column or value != "":
                raise _unknown(column)
        elif str(value) not in ("", "0", "0.0", "None"):
            unused[kind][column] = None
    return values


def read_injection_table(
    path: Path, f_ref: float | None = None, cosmology: str = "Planck15", first: int | None = None, seed: int = 0
) -> InjectionTable:
    """`first` keeps that many rows, or draws that many from a PyCBC configuration, by `seed`.

    Times are as the file has them. What the file leaves out, such as a phase, is absent from the rows.
    """
    if suffix(path) == ".ini":
        records = sources.numbered(read_pycbc_config(path, first, seed))
    else:
        records = READERS.get(suffix(path), sources.from_text)(path)[:first]
    if not records:
        raise InputError(f"{path}: holds no injections", "Give at least one row.")
    conventions = Conventions(f_ref, cosmology, masses_overrule=suffix(path) == ".xml")
    unused: dict[Role, dict[str, None]] = {"setting": {}, "annotation": {}}
    rows = []
    for record in records:
        try:
            stated = _stated(record, unused)
            if suffix(path) in PYCBC_ENDINGS and "phase" not in stated:
                conventions.note("coa_phase is not given, so it is 0, as in PyCBC.")
                stated["phase"] = 0.0
            rows.append(standard_binary(stated, conventions))
        except BinaryError as error:
            raise InputError(f"{path}, {record.where}: {error.reason}", error.fix) from None
    if unused["setting"]:
        conventions.note(
            f"Not used, since the campaign sets the waveform and the band: {', '.join(unused['setting'])}."
        )
    if unused["annotation"]:
        conventions.note(f"Not used, since they are labels or follow from the rest: {', '.join(unused['annotation'])}.")
    return InjectionTable(rows, conventions.notes)
