"""The containers that injections come in. Each gives records with the file's own names and values."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError
from chirpcheck.formats.injections.columns import canonical, role
from chirpcheck.formats.ligolw import read_sim_inspiral
from chirpcheck.formats.table import LIMIT_MB, Row, read_rows, to_number
from chirpcheck.formats.text import read_text, reading, shorten

MAX_INJECTIONS = 1_000_000


@dataclass(frozen=True)
class Record:
    where: str
    """Such as `line 3`."""
    fields: list[tuple[str, Any]]


def numbered(rows: list[dict[str, Any]]) -> list[Record]:
    return [Record(f"injection {index}", list(row.items())) for index, row in enumerate(rows)]


def _parameters_named(cells: list[str]) -> int:
    return sum(role(canonical(cell)) == "parameter" for cell in cells)


def _transposed(path: Path, rows: list[Row]) -> list[Record]:
    """One parameter a line, one injection a column."""
    start = next(index for index, row in enumerate(rows) if _parameters_named(row.cells[:1]))
    width = len(rows[start].cells)
    # A misspelt first parameter must not pass for a title.
    above = [row for row in rows[:start] if row.cells[0].lower() not in ("", "parameter", "name")]
    rows = [row for row in above if row.cells[1:] and to_number(row.cells[1]) is not None] + rows[start:]
    for row in rows:
        if len(row.cells) != width:
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} cells, not {width}", "Complete or remove the line."
            )
    return [Record(f"column {i + 1}", [(row.cells[0], row.cells[i]) for row in rows]) for i in range(1, width)]


def from_text(path: Path) -> list[Record]:
    rows = read_rows(path)
    body = [row for row in rows if not row.is_comment]
    if sum(_parameters_named(row.cells[:1]) == 1 == _parameters_named(row.cells) for row in body[:50]) >= 3:
        return _transposed(path, body)
    header = max(rows[:200], key=lambda row: (_parameters_named(row.cells), not row.is_comment), default=None)
    if header is None or _parameters_named(header.cells) < 2:
        raise InputError(
            f"{path}: no line names the columns",
            "Start the table with the parameters' names, such as: mass_1 mass_2 luminosity_distance.",
        )
    records = []
    for row in body:
        if row.line < header.line and all(to_number(cell) is None for cell in row.cells[1:2] + row.cells[-2:-1]):
            continue  # a title
        if row.cells == header.cells:
            continue
        is_short = len(row.cells) < len(header.cells)
        if len(row.cells) > len(header.cells) or (is_short and _parameters_named(header.cells[len(row.cells) :])):
            raise InputError(
                f"{path}, line {row.line}: {len(row.cells)} values under {len(header.cells)} names: "
                f"{shorten(' '.join(row.cells))}",
                "Complete the line, remove it, or start it with #.",
            )
        fields = list(zip(header.cells, row.cells, strict=False))
        first_named = next(index for index, name in enumerate(header.cells) if name)
        records.append(Record(f"line {row.line}", fields[first_named:]))
    return records


def _from_columns(path: Path, columns: Mapping[str, Any]) -> list[Record]:
    lists = {name: list(v.values()) if isinstance(v, dict) else v for name, v in columns.items()}
    lengths = {len(values) for values in lists.values() if isinstance(values, list)}
    if len(lengths) > 1:
        raise InputError(
            f"{path}: its columns have {min(lengths)} to {max(lengths)} values", "Give each the same number."
        )
    rows = range(max(lengths, default=1))
    return numbered([{name: v[row] if isinstance(v, list) else v for name, v in lists.items()} for row in rows])


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(content := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"the key {shorten(next(name for name in content if names.count(name) > 1))} is given twice")
    return content


def from_json(path: Path) -> list[Record]:
    """bilby_pipe's table, a bilby result's injection, a list of rows, or columns."""
    with reading(path, "JSON", "Correct the file there."):
        content = json.loads(read_text(path, LIMIT_MB), object_pairs_hook=_unique_keys)
    for wrapper in ("injections", "injection_parameters", "content"):
        if isinstance(content, dict) and wrapper in content:
            content = content[wrapper]
    if isinstance(content, list) and all(isinstance(row, dict) for row in content):
        return numbered(content)
    if isinstance(content, dict) and _parameters_named(list(content)):
        return _from_columns(path, content)
    held = "is a catalogue of measured events" if isinstance(content, dict) and "events" in content else "has no table"
    raise InputError(
        f"{path}: {held}, not injections",
        'Give bilby_pipe\'s injection file, or a list of rows such as [{"mass_1": 36, "mass_2": 29}].',
    )


def from_hdf5(path: Path) -> list[Record]:
    """PyCBC's layout: a dataset for each parameter that varies, and an attribute for each that does not."""
    import h5py
    import numpy as np

    with reading(path, "a PyCBC injection file"), h5py.File(path) as file:
        if "samples" in file or "posterior" in file:
            raise InputError(
                f"{path}: holds posterior samples, not injections",
                "Write the samples that you want to a table, "
                "naming source-frame masses mass_1_source and mass_2_source.",
            )
        if (kind := file.attrs.get("injtype", "cbc")) not in ("cbc", b"cbc"):
            raise InputError(f"{path}: holds injections of type {kind}", "Give compact binaries (injtype cbc).")
        group = file.get("injections", file)
        columns = {str(name): group.attrs[name] for name in np.asarray(group.attrs.get("static_args", [])).astype(str)}
        for name, dataset in group.items():
            if not isinstance(dataset, h5py.Dataset) or dataset.ndim != 1:
                raise InputError(
                    f"{path}: {shorten(name)} is not a column", "Give a file from pycbc_create_injections."
                )
            if dataset.size > MAX_INJECTIONS:
                raise InputError(
                    f"{path}: holds more than {MAX_INJECTIONS:,} injections, the limit", "Give a part of it."
                )
            columns[name] = dataset[()].tolist()
    return _from_columns(path, columns) if columns else []


def from_xml(path: Path) -> list[Record]:
    return numbered(read_sim_inspiral(path))


def from_prior_file(path: Path) -> list[Record]:
    from chirpcheck.formats.priors.reader import read_prior

    priors = read_prior(path)
    if free := priors.non_fixed_keys:
        raise InputError(
            f"{path}: is a prior over {', '.join(free)}, not a table",
            "Draw from it with `injections: {from_prior: N, prior: FILE}`.",
        )
    return numbered([{name: priors[name].peak for name in priors.fixed_keys}])
