"""The waveforms of a bilby_pipe configuration, with bilby's defaults where they are not LALSimulation's."""

from contextlib import suppress
from typing import Any

import lalsimulation
import numpy  # noqa: F401  LAL's bindings crash the process unless NumPy is loaded before them.

from chirpcheck.formats.bilby_pipe.conversion import Conversion
from chirpcheck.physics.waveforms.harmonics import quiet_lal
from chirpcheck.physics.waveforms.lal_model import INSERT

ORDERS = {f"pn_{kind}_order": f"PN{kind.title()}Order" for kind in ("spin", "tidal", "phase", "amplitude")}
HIGHEST_ORDER = -1  # LALSimulation's default for each. bilby's amplitude order is 0.
Arguments = dict[str, Any]


def _overrides(conversion: Conversion, key: str) -> Arguments:
    entries = conversion.config.entries(key)
    for name in entries.keys() & {"minimum_frequency", "reference_frequency", *ORDERS}:
        entries[name] = conversion.config.number(key, entries[name])
    return entries


def read_arguments(conversion: Conversion) -> tuple[Arguments, Arguments]:
    """What bilby_pipe passes to the recovery's source model, and to the injection's."""
    config = conversion.config
    recovery = {
        "waveform_approximant": config.take("waveform-approximant"),
        "reference_frequency": conversion.number("reference-frequency"),
        "minimum_frequency": conversion.inputs.minimum_frequency,  # the lowest, be it a detector's or `waveform`
        "mode_array": conversion.interpreted("mode-array", "Write it as [[2, 2], [2, -2]]."),
        **{name: conversion.number(name.replace("_", "-")) for name in ORDERS},
    }
    approximant = config.peek("injection-waveform-approximant") or recovery["waveform_approximant"]
    recovery |= _overrides(conversion, "waveform-arguments-dict")
    return recovery, recovery | _overrides(conversion, "injection-waveform-arguments") | {
        "waveform_approximant": approximant
    }


def _approximant(written: str) -> tuple[str, int | None]:
    """LAL ignores the case. It also finds a name of its own inside one that is not, as EOBNR in SEOBNRv5PHM."""
    with suppress(RuntimeError), quiet_lal():
        number = lalsimulation.GetApproximantFromString(written)
        if (name := lalsimulation.GetStringFromApproximant(number)).lower() == written.lower():
            return name, number
    return written, None


def _start(conversion: Conversion, arguments: Arguments, number: int | None, f_low: float) -> dict[str, float]:
    """As in bilby. Left to itself, a time-domain model here would start low enough for every mode."""
    start = conversion.config.number("minimum-frequency", arguments.pop("minimum_frequency"))
    if number is None:
        return {"f_start": start}
    if lalsimulation.SimInspiralImplementedFDApproximants(number):
        return {} if start == f_low else {"f_start": start}
    if order := arguments["pn_amplitude_order"]:
        start = lalsimulation.SimInspiralfLow2fStart(float(start), int(order), number)
    return {"f_start": start}


def _modes(conversion: Conversion, stated: Any) -> list[list[int]]:
    try:
        modes = [[int(degree), int(order)] for degree, order in stated]
    except (TypeError, ValueError):
        raise conversion.config.error("mode-array", "Write it as [[2, 2], [2, -2]].") from None
    remark = "mode-array lists some (l, m) without (l, -m). Here each includes the other."
    if any([degree, -order] not in modes for degree, order in modes) and remark not in conversion.remarks.changed:
        conversion.remarks.changed.append(remark)
    return modes


def as_waveform(conversion: Conversion, given: Arguments, key: str, f_low: float) -> dict[str, Any]:
    """`key` is the setting to name where an argument is not carried over."""
    arguments = {name: value for name, value in given.items() if value is not None}
    name, number = _approximant(str(arguments.pop("waveform_approximant", "")))
    waveform: dict[str, Any] = {"approximant": name} | _start(conversion, arguments, number, f_low)
    if modes := arguments.pop("mode_array", None):
        waveform["modes"] = _modes(conversion, modes)
    options = {ours: arguments.pop(theirs) for theirs, ours in ORDERS.items()}
    # bilby overwrites an order that is given under LAL's name.
    own = [each for each in arguments if each not in options and hasattr(lalsimulation, INSERT + each)]
    options = {each: value for each, value in options.items() if value != HIGHEST_ORDER}
    options |= {each: arguments.pop(each) for each in own if isinstance(arguments[each], int | float)}
    if name == "NR_hdf5":
        written = arguments.pop("numerical_relativity_file", None) or conversion.config.take(
            "numerical-relativity-file"
        )
        waveform |= {"file": conversion.files.find(str(written))} if written else {}
    elif options:
        waveform["options"] = {each: conversion.config.number(key, value + 0) for each, value in options.items()}
    unused = arguments.keys() - {"reference_frequency", "catch_waveform_errors"}
    conversion.drop(key, {each: arguments[each] for each in sorted(unused)})
    return waveform
