"""The right-hand sides of a prior file, worked out without `eval`.

bilby evaluates a prior file's text and imports any module that it names. Here the text is only parsed, and the tree
may hold literals, arithmetic, a few NumPy functions and bilby's own prior classes.
"""

import ast
import inspect
import math
import operator
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import bilby
import numpy as np

from chirpcheck.errors import InputError
from chirpcheck.formats.text import shorten
from chirpcheck.formats.units import factor, is_unit
from chirpcheck.physics.parameters import REGISTRY
from chirpcheck.spelling import suggestion

MAX_POINTS = 100_000
MAX_DEPTH = 20
MODULES = ("bilby", "np", "numpy", "math")
CONSTANTS = {"pi": math.pi, "e": math.e, "inf": math.inf, "nan": math.nan}
FUNCTIONS = (
    *("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "abs"),
    *("radians", "deg2rad", "float64", "array"),
)
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.float_power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
SIZE_ARGUMENTS = ("num_interp", "ncategories", "nmodes")
TEXT_ARGUMENTS = ("name", "latex_label", "unit", "boundary", "cosmology")
COMMA = "A comma ends an argument: write numbers with a decimal point and no thousands separator."
READS_FILES = ("FromFile", "HealPixMapPriorDist", "HealPixPrior")
CONDITIONS = {"secondary_mass_condition_function": bilby.gw.prior.secondary_mass_condition_function}


class ExpressionError(InputError):
    """The message says what is wrong and the fix. The caller adds where."""


@cache
def prior_classes() -> dict[str, type]:
    bases = (bilby.core.prior.Prior, bilby.core.prior.BaseJointPriorDist)
    members = vars(bilby.core.prior) | vars(bilby.gw.prior)
    return {name: kind for name, kind in members.items() if isinstance(kind, type) and issubclass(kind, bases)}


def parse(text: str) -> list[ast.stmt]:
    """Backslashes appear only in LaTeX labels, which people write in plain strings."""
    lines = [line.strip().replace("\\", "") for line in text.splitlines()]
    with warnings.catch_warnings(action="ignore"):
        return ast.parse("\n".join(lines)).body


@dataclass(frozen=True)
class Evaluator:
    parameter: str
    cosmology: str
    joint: Mapping[str, Any]
    """The joint distributions that earlier lines defined."""

    def value(self, node: ast.expr, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise ExpressionError(f"the expression is nested more than {MAX_DEPTH} deep", "Simplify it.")
        match node:
            case ast.Constant(value=None | bool() | int() | float() | str()):
                return node.value
            case ast.List() | ast.Tuple():
                return [self.value(item, depth + 1) for item in node.elts]
            case ast.Dict() if all(isinstance(key, ast.Constant) for key in node.keys):
                items = zip(node.keys, node.values, strict=True)
                return {self.value(key): self.value(item, depth + 1) for key, item in items if key is not None}
            case ast.UnaryOp() if type(node.op) in OPERATORS:
                return OPERATORS[type(node.op)](self._number(node.operand, depth))
            case ast.BinOp() if type(node.op) in OPERATORS:
                return OPERATORS[type(node.op)](self._number(node.left, depth), self._number(node.right, depth)).item()
            case ast.Name() if node.id in self.joint:
                return self.joint[node.id]
            case ast.Name() | ast.Attribute() if (name := _last_name(node)) in CONSTANTS | CONDITIONS:
                return (CONSTANTS | CONDITIONS)[name]
            case ast.Name() if node.id in bilby.gw.cosmology.get_available_cosmologies():
                return node.id
            case ast.Call():
                return self._call(node, depth + 1)
        raise ExpressionError(
            f"{shorten(ast.unparse(node))} is not allowed in a prior",
            "Use numbers, quoted text, arithmetic, np.pi and bilby's prior classes.",
        )

    def _number(self, node: ast.expr, depth: int) -> float:
        value = self.value(node, depth + 1)
        if not isinstance(value, int | float):
            raise ExpressionError(f"{shorten(ast.unparse(node))} is not a number, so arithmetic cannot use it.")
        return float(value)

    def _call(self, node: ast.Call, depth: int) -> Any:
        name = _last_name(node.func)
        if name in READS_FILES:
            raise ExpressionError(
                f"{name} reads another file", "Write the density out as Interped(xx=[...], yy=[...])."
            )
        if name not in FUNCTIONS and name not in prior_classes():
            hint = suggestion(ast.unparse(node.func).rpartition(".")[2], prior_classes(), "See bilby.core.prior.")
            raise ExpressionError(
                f"{shorten(ast.unparse(node.func))} is not one of bilby's prior classes, and no other code is run", hint
            )
        arguments = [self.value(argument, depth) for argument in node.args]
        keywords = {str(keyword.arg): self.value(keyword.value, depth) for keyword in node.keywords}
        if len(keywords) < len(node.keywords):
            raise ExpressionError(f"{name} is given an argument twice", "Keep one of the two.")
        if name in FUNCTIONS:
            if len(arguments) != 1 or keywords:
                raise ExpressionError(f"{name} takes one number here", COMMA)
            result = getattr(np, name)(np.asarray(arguments[0], float))
            return result if np.ndim(result) else float(result)
        return self._build(prior_classes()[name], arguments, keywords)

    def _build(self, kind: type, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        signature = inspect.signature(kind)
        _refuse_stray_numbers(kind, signature, arguments, keywords)
        given = signature.bind_partial(*arguments, **keywords)
        settings = given.arguments
        self._require_own_unit(settings.get("unit"))
        if any((settings.get(name) or 0) > MAX_POINTS for name in SIZE_ARGUMENTS):
            raise ExpressionError(f"{kind.__name__} may have at most {MAX_POINTS} points.")
        settings.pop("latex_label", None)
        if "name" in signature.parameters:
            # bilby's conditional and cosmological priors work from the name, which files often copy wrongly.
            settings["name"] = self.parameter
        if "cosmology" in signature.parameters and settings.get("cosmology") is None:
            settings["cosmology"] = self.cosmology
        if "condition_func" in settings:
            settings["condition_func"] = _condition(settings["condition_func"])
        return kind(*given.args, **given.kwargs)

    def _require_own_unit(self, unit: Any) -> None:
        """bilby takes most units for a label only, so the numbers may be meant in either."""
        if self.parameter in REGISTRY and isinstance(unit, str) and is_unit(unit):
            standard = REGISTRY[self.parameter].unit
            if standard and factor(unit, standard) not in (None, 1):
                raise ExpressionError(
                    f"its unit is {unit}", "Give it in solar masses, Mpc, radians or seconds, and remove the unit."
                )


def _refuse_stray_numbers(
    kind: type, signature: inspect.Signature, arguments: list[Any], keywords: dict[str, Any]
) -> None:
    """In Uniform(-0.5, 0,5) the 5 would become the prior's name, and the maximum 0."""
    positional = dict(zip(signature.parameters, arguments, strict=False))
    for name, value in (keywords | positional).items():
        is_twice = name in keywords and name in positional
        if isinstance(value, int | float) and (name in TEXT_ARGUMENTS or is_twice):
            raise ExpressionError(f"{kind.__name__} has a number too many, and {value:g} would be its {name}", COMMA)


def _last_name(node: ast.expr) -> str:
    """`Uniform` for `Uniform` and for `bilby.core.prior.Uniform`. Nothing is looked up along the way."""
    parts = ast.unparse(node).split(".")
    is_plain = all(part.isidentifier() for part in parts) and (len(parts) == 1 or parts[0] in MODULES)
    return parts[-1] if is_plain else ""


def _condition(function: Any) -> Any:
    found = CONDITIONS.get(function.removeprefix("bilby.gw.prior.")) if isinstance(function, str) else function
    if found not in CONDITIONS.values():
        raise ExpressionError(
            f"condition_func {shorten(str(function))} is not one of bilby's ({', '.join(CONDITIONS)}), and no other "
            "code is run",
            "Express the condition as a Constraint.",
        )
    return found
