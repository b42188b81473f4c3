"""Injections in JSON: bilby_pipe's table, a bilby result's injection, and the shapes that pandas writes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_truth import reference_frequency, stated_truth
from chirpcheck.formats.foreign import refuse_foreign
from chirpcheck.formats.injections.columns import column, parameters_named, with_unit
from chirpcheck.formats.injections.records import Record, TableFile, from_columns, numbered, posterior_samples
from chirpcheck.formats.table import LIMIT_MB
from chirpcheck.formats.text import read_text, reading, shorten

WRAPPERS = ("injections", "injection_parameters", "content")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: dict[str, Any] = {}
    for name, value in pairs:
        if name in seen:
            raise ValueError(f"the key {shorten(name)} is given twice")
        seen[name] = value
    return seen


def _aligned(path: Path, columns: dict[str, Any]) -> dict[str, Any]:
    """Columns that label their rows may list them in any order."""
    labelled = {name: values for name, values in columns.items() if isinstance(values, dict)}
    if not labelled:
        return columns
    first, labels = next(iter(labelled.items()))
    for name, values in columns.items():
        if isinstance(values, list) or (name in labelled and values.keys() != labels.keys()):
            raise InputError(
                f"{path}: the columns {shorten(first)} and {shorten(name)} do not label the same rows",
                "Give each column the same labels, or write each as a list.",
            )
    if labels.keys() & {"value", "unit", "units"}:
        return {
            with_unit(name, str(v.get("unit", v.get("units", "")))): v.get("value") for name, v in labelled.items()
        } | {name: v for name, v in columns.items() if name not in labelled}
    return columns | {name: [values[label] for label in labels] for name, values in labelled.items()}


def _records(path: Path, content: Any) -> Iterator[Record] | None:
    match content:
        case list() if all(isinstance(row, dict) for row in content):
            return numbered(content)
        case {"columns": list(names), "data": list(rows)} if all(isinstance(name, str) for name in names):
            if any(not isinstance(row, list) or len(row) != len(names) for row in rows):
                raise InputError(f"{path}: a row has not {len(names)} values, as it has columns", "Complete it.")
            return (Record(f"injection {i}", list(zip(names, row, strict=True))) for i, row in enumerate(rows))
        case {"schema": _, "data": list(rows)}:
            return _records(path, rows)
        case dict() if parameters_named(content):
            return from_columns(path, _aligned(path, content))
        case dict() if content and all(isinstance(row, dict) and parameters_named(row) for row in content.values()):
            return numbered(content.values())
    return None


def _unwrapped(table: TableFile, content: Any) -> tuple[Any, dict[str, Any], dict[str, Any]]:
    """The table, its columns' units, and what stands beside it and so holds for every row."""
    units: dict[str, Any] = {}
    beside: dict[str, Any] = {}
    while isinstance(content, dict):
        units |= content.pop("units") if isinstance(content.get("units"), dict) else {}
        if not (wrapper := next((name for name in WRAPPERS if name in content), None)):
            break
        beside |= {name: value for name, value in content.items() if name != wrapper and not name.startswith("__")}
        content = content[wrapper]
    physics = {
        name: value for name, value in beside.items() if column(name).role != "unknown" or "unit" in name.lower()
    }
    if others := [shorten(name) for name in beside if name not in physics]:
        table.note(f"Not used, since they stand outside the table: {', '.join(others[:20])}.")
    return content, units, physics


def from_json(table: TableFile) -> Iterator[Record]:
    path = table.path
    with reading(path, "JSON", "Correct the file there."):
        content = json.loads(read_text(path, LIMIT_MB), object_pairs_hook=_unique_keys)
    if isinstance(content, dict) and "posterior" in content:
        if not isinstance(truth := content.get("injection_parameters"), dict):
            raise posterior_samples(path)
        return numbered([stated_truth(truth) | {"reference_frequency": reference_frequency(content) or 0}])
    is_catalogue = isinstance(content, dict) and "events" in content
    content, units, constants = _unwrapped(table, content)
    if (records := _records(path, content)) is None:
        refuse_foreign(path, json.dumps(content)[:1000].replace(", ", ",\n"), "a table")
        raise InputError(
            f"{path}: {'is a catalogue of measured events' if is_catalogue else 'has no table'}, not injections",
            'Give bilby_pipe\'s injection file, or a list of rows such as [{"mass_1": 36, "mass_2": 29}].',
        )
    return (_with_units(path, record, units, constants) for record in records)


def _with_units(path: Path, record: Record, units: dict[str, Any], constants: dict[str, Any]) -> Record:
    fields = [*record.fields, *constants.items()]
    by_name = {column(name).name: str(unit or "") for name, unit in units.items()}
    if stray := by_name.keys() - {column(name).name for name, _ in fields}:
        raise InputError(f"{path}: gives a unit for {shorten(min(stray))}, which is no column", "Name the column.")
    return Record(
        record.where, [(with_unit(name, by_name.get(column(name).name, "")), value) for name, value in fields]
    )
