"""Injection tables of every kind, as rows under bilby's names."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError
from chirpcheck.formats.injections.columns import ALIASES, PARAMETERS, Role, column
from chirpcheck.formats.injections.hdf5_table import from_hdf5, with_pycbc_defaults
from chirpcheck.formats.injections.json_table import from_json
from chirpcheck.formats.injections.pycbc_config import read_pycbc_config
from chirpcheck.formats.injections.records import Record, TableFile, numbered
from chirpcheck.formats.injections.text_table import from_text
from chirpcheck.formats.ligolw import read_sim_inspiral
from chirpcheck.formats.names import unknown_parameter
from chirpcheck.formats.table import how_to_write, to_number
from chirpcheck.formats.text import HDF5_ENDINGS, shorten, suffix
from chirpcheck.physics.binary import BinaryError, Conventions, Values, standard_binary

# In sim_inspiral, these belong to templates that no code makes any more.
OBSOLETE = re.compile(r"alpha\d?|beta|theta0|phi0|psi[03]")
WHY_UNUSED: dict[Role, str] = {
    "setting": "they are settings of a code or of the campaign",
    "annotation": "they are labels or follow from the rest",
}


@dataclass(frozen=True)
class InjectionTable:
    rows: list[Values]
    notes: list[str]
    """What was assumed, and which of the file's columns are not used."""


def _number(heading: str, value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    number = to_number(str(value)) if is_number or isinstance(value, str) else None
    if number is None or not math.isfinite(number):
        found = "is empty" if value is None or str(value) == "" else f"is {shorten(str(value))}"
        raise BinaryError(f"{heading} {found}", how_to_write(str(value)))
    return number


def _unknown(heading: str, own: Collection[str]) -> BinaryError:
    if re.search(r"_(plus|minus|lower|upper|err|error)$", heading):
        return BinaryError(
            f"{shorten(heading)} is an uncertainty, so this is a catalogue of measured events, not injections",
            "To inject its central values, keep only the columns that fix each binary.",
        )
    known = (*PARAMETERS, *ALIASES, *own)
    reason, hint = unknown_parameter(heading, known) if heading else ("a column has no name", "")
    return BinaryError(reason, f"{hint} Rename the column, or remove it if it does not describe the binary.".lstrip())


class Columns:
    """Sorts each row's fields into what is used, checked or refused, and remembers what is passed over."""

    def __init__(self, own: Collection[str] = (), is_sim_inspiral: bool = False) -> None:
        self.own, self.is_sim_inspiral = own, is_sim_inspiral
        self.unused: dict[Role, dict[str, None]] = {role: {} for role in WHY_UNUSED}

    def stated(self, fields: Iterable[tuple[str, Any]]) -> Values:
        values: Values = {}
        for heading, value in fields:
            meaning = column(heading)
            role = "setting" if self.is_sim_inspiral and OBSOLETE.fullmatch(heading) else meaning.role
            if heading in self.own and not self.is_sim_inspiral:
                values[heading] = _number(heading, value)
            elif role == "parameter":
                if meaning.factor is None:
                    raise BinaryError(
                        f"the unit of {shorten(heading)} is not known for that quantity",
                        "Convert it: solar masses, Mpc, radians and seconds.",
                    )
                name, number = meaning.name, _number(heading, value) * meaning.factor
                if not math.isclose(values.setdefault(name, number), number, rel_tol=1e-13, abs_tol=1e-4):
                    raise BinaryError(
                        f"{name} is given twice, as {values[name]:g} and {number:g}", "Remove one column."
                    )
            elif role == "unmodelled":
                if _number(heading, value) != 0:
                    raise BinaryError(
                        f"{heading} is {value}, which cannot be injected", "Set it to 0, or remove the column."
                    )
            elif role == "unknown":
                if heading or value != "":
                    raise _unknown(heading, self.own)
            elif str(value) not in ("", "0", "0.0", "None"):
                self.unused[role][heading] = None
        return values

    @property
    def unused_names(self) -> list[str]:
        return [name for names in self.unused.values() for name in names]

    @property
    def notes(self) -> list[str]:
        return [
            f"Not used, since {WHY_UNUSED[role]}: {', '.join(names)}." for role, names in self.unused.items() if names
        ]


def _require_cosmology(record: Record, stated: Values, cosmology: str) -> None:
    for heading, value in record.fields:
        is_other = column(heading).name == "cosmology" and value != cosmology
        if is_other and any(name.endswith(("_source", "redshift", "comoving_distance")) for name in stated):
            raise BinaryError(
                f"its cosmology is {shorten(str(value))}, but the campaign's is {cosmology}", "Set `cosmology` to that."
            )


def _from_prior_file(table: TableFile) -> Iterator[Record]:
    from chirpcheck.formats.priors.reader import read_prior

    priors = read_prior(table.path)
    if free := priors.non_fixed_keys:
        raise InputError(
            f"{table.path}: is a prior over {', '.join(free)}, not a table",
            "Draw from it with `injections: {from_prior: N, prior: FILE}`.",
        )
    return numbered([{name: priors[name].peak for name in priors.fixed_keys}])


def _records(table: TableFile, seed: int) -> Iterator[Record]:
    ending = suffix(table.path)
    if ending == ".ini":
        return numbered(with_pycbc_defaults(table, row) for row in read_pycbc_config(table.path, table.first, seed))
    if ending == ".xml":
        return numbered(read_sim_inspiral(table.path, table.first))
    readers = {".json": from_json, ".prior": _from_prior_file, **dict.fromkeys(HDF5_ENDINGS, from_hdf5)}
    return islice(readers.get(ending, from_text)(table), table.first)


def read_injection_table(
    path: Path,
    f_ref: float | None = None,
    cosmology: str = "Planck15",
    first: int | None = None,
    seed: int = 0,
    own: Collection[str] = (),
) -> InjectionTable:
    """`first` keeps that many rows, or draws that many from a PyCBC configuration, by `seed`.

    Times are as the file has them. What the file leaves out, such as a phase, is absent from the rows. The campaign's
    `own` parameters pass as they are.
    """
    conventions = Conventions(f_ref, cosmology, masses_overrule=suffix(path) == ".xml")
    columns, rows = Columns(own, conventions.masses_overrule), []
    for record in _records(TableFile(path, first, conventions.note), seed):
        try:
            stated = columns.stated(record.fields)
            _require_cosmology(record, stated, cosmology)
            rows.append(standard_binary(stated, conventions) | {name: stated[name] for name in own if name in stated})
        except BinaryError as error:
            raise InputError(f"{path}, {record.where}: {error.reason}", error.fix) from None
    if not rows:
        raise InputError(f"{path}: holds no injections", "Give at least one row that does not start with #.")
    return InjectionTable(rows, conventions.notes + columns.notes)
