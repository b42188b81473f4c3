"""The injections of a bilby_pipe configuration."""

from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_pipe.conversion import Conversion
from chirpcheck.formats.injections.reader import Columns, read_injection_table
from chirpcheck.physics.binary import BinaryError, Conventions, Values, standard_binary
from chirpcheck.physics.parameters import DISTANCES, MASSES, Use, is_time_offset, names_for


def _as_point(binary: Values) -> Values:
    return {name: value for name, value in binary.items() if name not in ("chirp_mass", "mass_ratio")}


def _point(conversion: Conversion, conventions: Conventions, trigger_time: float) -> Values:
    """As it is written, where a campaign can say that. Otherwise in the standard form."""
    entries, columns = conversion.config.entries("injection-dict"), Columns()
    # bilby's source models take these two from the configuration, and never from the injection.
    unused = {name: entries.pop(name) for name in ("reference_frequency", "minimum_frequency") if name in entries}
    try:
        stated = columns.stated(entries.items())
    except BinaryError as error:
        raise conversion.config.error("injection-dict", f"In it, {error.advice}") from None
    conversion.remarks.unneeded += [f"injection-dict: {name}" for name in (*unused, *columns.unused_names)]
    if trigger_time and is_time_offset(stated.get("geocent_time", trigger_time), trigger_time):
        conversion.remarks.assumed.append("The injection's geocent_time is an offset from the trigger.")
    is_minimal = len(stated.keys() & MASSES) <= 2 and len(stated.keys() & DISTANCES) <= 1
    if is_minimal and stated.keys() <= set(names_for(Use.POINT)):
        return {name: conversion.config.number("injection-dict", value) for name, value in stated.items()}
    try:
        return _as_point(standard_binary(stated, conventions))
    except BinaryError as error:
        raise conversion.config.error("injection-dict", f"In it, {error.advice}") from None


def _table(conversion: Conversion, path: Path, conventions: Conventions, is_pp_test: bool) -> dict[str, Any]:
    config = conversion.config
    if config.peek("injection-numbers") and path.is_file():
        numbers = conversion.interpreted("injection-numbers", "Write it as [0, 3, 5:10].")
        rows = read_injection_table(path, conventions.f_ref, conventions.cosmology, max(*numbers, 0) + 1).rows
        if not 0 <= min(numbers) <= max(numbers) < len(rows):
            raise config.error("injection-numbers", f"Count the table's {len(rows)} rows from 0.")
        return {"points": [_as_point(rows[number]) for number in numbers]}
    count = conversion.number("n-simulation")
    # This is how bilby_pipe's PP tests are set up. The claim is checked before the campaign is written.
    return {"table": path} | ({"first": count} if count else {}) | ({"drawn_from_prior": True} if is_pp_test else {})


def read_injections(conversion: Conversion, conventions: Conventions, trigger_time: float) -> dict[str, Any]:
    """The campaign's `injections` and `repeats`. Nothing, if it analyses recorded strain as it is."""
    config = conversion.config
    count, is_wanted = conversion.number("n-simulation"), config.take("injection")
    if config.peek("injection-dict"):
        points = [_point(conversion, conventions, trigger_time)]
        return {"injections": {"points": points}} | ({"repeats": count} if count > 1 else {})
    if written := config.take("injection-file"):
        is_pp_test = config.peek("gaussian-noise") and count > 1
        return {"injections": _table(conversion, conversion.files.find(written), conventions, is_pp_test)}
    if is_wanted:
        return {"injections": {"from_prior": count or 1}}
    if config.peek("gaussian-noise") or config.peek("zero-noise"):
        raise InputError(f"{config.path}: simulates noise and injects nothing", "Add injection = True.")
    return {}
