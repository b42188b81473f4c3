"""PyCBC's injection configurations: fixed parameters, and distributions to draw the others from."""

import ast
import configparser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from chirpcheck.campaign.seeds import derive_seed
from chirpcheck.errors import InputError
from chirpcheck.formats.foreign import PYCBC_INJECTIONS, refuse_foreign
from chirpcheck.formats.injections.columns import column
from chirpcheck.formats.text import read_text, reading, shorten

LIMIT_MB = 1
SECTIONS = ("variable_params", "static_params", "prior-", "waveform_transforms-", "constraint-")
NEEDS_OTHER_FILES = ("external", "external_func_fromfile", "fromfile", "fisher_sky", "healpix_sky", "custom_multi")
PLAIN_NODES = (
    *(ast.Expression, ast.Name, ast.Load, ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.cmpop, ast.unaryop),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.BitAnd, ast.BitOr),
)
MAX_REJECTIONS = 10_000


def _is_plain(expression: str) -> bool:
    """PyCBC evaluates these. They may hold arithmetic, its conversions and NumPy's elementwise functions."""
    from pycbc import conversions, coordinates, cosmology

    functions = {*conversions.__all__, *coordinates.__all__, *cosmology.__all__}
    for node in ast.walk(ast.parse(expression.strip(), mode="eval")):
        match node:
            case ast.Constant(value=int() | float()):
                continue
            case ast.Call(func=ast.Name(id=name)) if name in functions or isinstance(getattr(np, name, None), np.ufunc):
                continue
            case ast.BinOp(op=ast.Pow()) if any(
                isinstance(part, ast.Pow) for side in (node.left, node.right) for part in ast.walk(side)
            ):
                return False  # a tower of integer powers never finishes
            case _ if isinstance(node, ast.Call) or not isinstance(node, PLAIN_NODES):
                return False
    return True


def _refuse_code(path: Path, config: configparser.ConfigParser) -> None:
    for section in config.sections():
        options = dict(config[section])
        kind = options.pop("name", "")
        if kind in NEEDS_OTHER_FILES:
            raise InputError(
                f"{path}: [{section}] uses {kind}, which loads other files or code",
                "Run pycbc_create_injections on it, and give the HDF file that it writes.",
            )
        for name, value in options.items():
            if kind == "custom" and name != "inputs" and not _is_plain(value):
                raise InputError(
                    f"{path}: [{section}] {name} = {shorten(value)} is not allowed",
                    "Use arithmetic, PyCBC's conversions and functions such as sqrt.",
                )


@contextmanager
def _global_generator_restored() -> Iterator[None]:
    """PyCBC's distributions draw from NumPy's global generator and take no other."""
    state = np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _draw(path: Path, config: configparser.ConfigParser, count: int, seed: int) -> list[dict[str, Any]]:
    from pycbc import distributions, transforms
    from pycbc.io import FieldArray
    from pycbc.types.config import InterpolatingConfigParser

    _refuse_code(path, config)
    parser = InterpolatingConfigParser()
    parser.remove_section("environment")
    parser.read_dict({name: dict(config[name]) for name in config.sections()})
    variable, static = distributions.read_params_from_config(parser)
    changes = transforms.read_transforms_from_config(parser, "waveform_transforms")
    constraints = distributions.read_constraints_from_config(parser, transforms=changes, static_args=static)
    joint = distributions.JointDistribution(variable, *distributions.read_distributions_from_config(parser))

    def draw_one() -> dict[str, Any]:
        for _ in range(MAX_REJECTIONS):
            sample = joint.rvs(size=1)
            if all(constraint(sample).all() for constraint in constraints):
                columns = {name: np.array([value]) for name, value in static.items() if isinstance(value, float)}
                columns |= {name: sample[name] for name in variable}
                drawn = transforms.apply_transforms(FieldArray.from_kwargs(**columns), changes)
                # What only feeds a transform, such as a volume, is not a parameter of the binary.
                feeds = {name for change in changes for name in change.inputs - change.outputs}
                row = static | {name: drawn[name].item() for name in drawn.fieldnames}
                return {name: value for name, value in row.items() if name not in feeds or _is_parameter(name)}
        raise InputError(f"{path}: its constraints rejected {MAX_REJECTIONS:,} draws in a row", "Loosen them.")

    rows = []
    with _global_generator_restored():
        for injection in range(count):
            np.random.seed(derive_seed(seed, "parameters", injection) % 2**32)  # noqa: NPY002
            rows.append(draw_one())
    return rows


def _is_parameter(name: str) -> bool:
    return column(name).role == "parameter"


def read_pycbc_config(path: Path, count: int | None, seed: int) -> list[dict[str, Any]]:
    """`count` draws, each from its own seed. With nothing to draw, the one binary that the file fixes."""
    with reading(path, PYCBC_INJECTIONS, "Check it with pycbc_create_injections."):
        config = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
        config.optionxform = str  # type: ignore[assignment, method-assign]
        text = read_text(path, LIMIT_MB)
        refuse_foreign(path, text, PYCBC_INJECTIONS)
        if "[static_params]" not in text and "[variable_params]" not in text:
            raise InputError(
                f"{path}: has no [static_params] or [variable_params], so it is not a PyCBC injection configuration",
                "Give one that pycbc_create_injections takes.",
            )
        config.read_file(text.splitlines())
        for section in config.sections():
            if not section.startswith(SECTIONS):
                raise InputError(
                    f"{path}: the section [{section}] does not describe injections",
                    f"Keep only: {', '.join(SECTIONS)}.",
                )
        config.read_dict({"variable_params": {}, "static_params": {}})
        if not config["variable_params"] and len(config.sections()) == 2:
            return [{name: value.strip("'\"") for name, value in config["static_params"].items()}]
        if config["variable_params"] and count is None:
            raise InputError(f"{path}: holds distributions, not rows", "Say how many to draw with `injections.first`.")
        return _draw(path, config, count if config["variable_params"] and count else 1, seed)
