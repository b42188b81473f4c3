"""Changing some of a binary's parameters while the others stay as they are."""

import math
from collections.abc import Mapping

from chirpcheck.physics.binary import Conventions, Values, standard_binary
from chirpcheck.physics.parameters import DISTANCES, INCLINATIONS, MASS_RATIOS, MASSES, spin_names


def overridden(row: Values, changes: Mapping[str, float], conventions: Conventions) -> Values:
    """Among alternatives, such as a distance and an SNR, the last change wins."""
    if masses := [(name, value) for name, value in changes.items() if name in MASSES]:
        row = _with_masses(row, dict(masses[-2:]), conventions)
    for name, value in changes.items():
        body = next((body for body in "12" if name in spin_names(body)), None)
        if body:
            row = _without(row, spin_names(body)) | _changed_spin(row, body, name, value, conventions)
        elif name not in MASSES:
            alternatives = next((group for group in (DISTANCES, INCLINATIONS) if name in group), ())
            row = _without(row, alternatives) | {name: value}
    return row


def _without(row: Values, names: tuple[str, ...]) -> Values:
    return {name: value for name, value in row.items() if name not in names}


def _with_masses(row: Values, changes: Values, conventions: Conventions) -> Values:
    """A ratio keeps the row's one mass, or else its chirp mass. A component keeps the other, and the rest the ratio."""
    stated = {name: value for name, value in row.items() if name in MASSES}
    if len(changes) == 2 or len(stated) < 2:
        kept = {} if len(changes) == 2 else stated
        if kept and (next(iter(kept)) in MASS_RATIOS) == (next(iter(changes)) in MASS_RATIOS):
            kept = {}
        return _without(row, MASSES) | kept | changes
    (name,) = changes
    if name in MASS_RATIOS and len(scale := _without(stated, MASS_RATIOS)) == 1:
        return _without(row, MASSES) | scale | changes
    frame = "_source" if any(each.endswith("_source") for each in stated) else ""
    old = standard_binary({each.removesuffix("_source"): value for each, value in stated.items()}, conventions)
    partner = {"mass_1": "mass_2", "mass_2": "mass_1"}.get(name.removesuffix("_source"), "mass_ratio")
    partner = "chirp_mass" if name in MASS_RATIOS else partner
    return _without(row, MASSES) | {partner if partner == "mass_ratio" else partner + frame: old[partner]} | changes


def _changed_spin(row: Values, body: str, name: str, value: float, conventions: Conventions) -> Values:
    size, tilt, _, along, across = spin_names(body)
    stated = {each: row[each] for each in spin_names(body) if each in row}
    if size in stated and len(stated) == 1:
        stated[tilt] = 0.0
    old = standard_binary(
        {"mass_1": 1.0, "mass_2": 1.0, f"a_{3 - int(body)}": 0.0} | (stated or {size: 0}), conventions
    )
    if name in (along, across):
        parts = {along: old[size] * math.cos(old[tilt]), across: old[size] * math.sin(old[tilt])} | {name: value}
        return parts if parts[across] > 1e-12 else {along: parts[along]}
    return {size: value, tilt: old[tilt]} if name == size else {size: old[size], name: value}
