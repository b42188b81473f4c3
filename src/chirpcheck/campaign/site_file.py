"""bilby's `.interferometer` files. bilby runs their text; here only arithmetic is worked out."""

import ast
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from chirpcheck.campaign.source import read_text
from chirpcheck.errors import InputError
from chirpcheck.physics.settings import Geometry
from chirpcheck.spelling import suggestion

NAMES = {name.replace("_arm", "arm"): name for name in Geometry.model_fields if name != "corner"}
ELSEWHERE = ("name", "power_spectral_density", "minimum_frequency", "maximum_frequency", "calibration_model")
"""The campaign's own keys for the detector state these."""
SHAPES = {"l": "L", "ligo": "L", "triangle": "triangle", "triangular": "triangle"}
OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def read_site(path: Path) -> Geometry:
    values: dict[str, Any] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        key, _, text = (part.strip() for part in line.partition("#")[0].partition("="))
        where, key = f"{path.name}, line {number}", key.lower()
        if not (key or text) or key in ELSEWHERE:
            continue
        if key not in NAMES:
            raise InputError(f"{where}: unknown key {key[:40]!r}", suggestion(key, NAMES))
        if NAMES[key] in values:
            raise InputError(f"{where}: {key} is given twice", "keep one")
        try:
            value = text.strip("'\"") if key == "shape" else _number(ast.parse(text[:200], mode="eval").body)
        except (SyntaxError, ValueError, ZeroDivisionError):
            raise InputError(f"{where}: cannot read {text[:40]!r}", "write a number, with a decimal point") from None
        values[NAMES[key]] = SHAPES.get(value.lower(), value) if isinstance(value, str) else value
    try:
        return Geometry.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = "".join(map(str, problem["loc"])).replace("_arm", "arm")
        reason = f"{name} is missing" if problem["type"] == "missing" else f"{name or 'the site'} is out of range"
        raise InputError(f"{path.name}: {reason}", "give the place and the arms' azimuths in degrees") from None


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_number(left), _number(right))
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_number(operand))
    raise ValueError("not arithmetic")
