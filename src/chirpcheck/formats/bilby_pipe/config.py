"""A bilby_pipe configuration, as bilby_pipe's own parser reads it, with its defaults."""

import argparse
import io
import logging
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import configargparse
from bilby_pipe import utils
from bilby_pipe.bilbyargparser import BilbyConfigFileParser
from bilby_pipe.parser import create_parser

from chirpcheck.errors import InputError
from chirpcheck.formats.foreign import BILBY_PIPE, refuse_foreign
from chirpcheck.formats.text import read_text, shorten

LIMIT_MB = 1
ALTERNATIVES = (("gaussian-noise", "zero-noise"), ("injection-file", "injection-dict"), ("prior-file", "prior-dict"))
NEVER_EMPTY = ("reference-frame", "time-reference", "frequency-domain-source-model", "sampler", "psd-method")
JOB_GROUPS = ("Job submission arguments", "Output arguments", "Post processing arguments", "options")
REPLACES_ITS_CODE = re.compile(r".*-(input-class|executable-parser)|analysis-executable")
KEY = re.compile(r"^[ \t]*([\w-]+)[ \t]*(?:[=:\s]|$)", re.MULTILINE)
Converted = TypeVar("Converted")

logging.getLogger("bilby_pipe").setLevel(logging.CRITICAL)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)


@cache
def _parser() -> Any:
    parser = create_parser()
    parser.error = _refuse
    return parser


@cache
def options() -> dict[str, Any]:
    """bilby_pipe's settings, as argparse describes them."""
    return {action.option_strings[-1][2:]: action for action in _parser()._actions if action.option_strings}


@cache
def job_options() -> frozenset[str]:
    """Those that say where the work is done, and what is plotted."""
    groups = (group for group in _parser()._action_groups if group.title in JOB_GROUPS)
    keys = (action.option_strings[-1][2:] for group in groups for action in group._group_actions)
    return frozenset(key for key in keys if key != "label" and not REPLACES_ITS_CODE.fullmatch(key))


def _as_text(value: str | list[str]) -> str:
    return f"[{', '.join(value)}]" if isinstance(value, list) else value


def _parsed(stated: dict[str, Any]) -> argparse.Namespace:
    """The second half of bilby_pipe's `parse_known_args`, whose own `serialize` fails with ConfigArgParse 1.10."""
    contents = "".join(f"{key} = {_as_text(value)}\n" for key, value in stated.items()) + "\n"
    parse = configargparse.ArgumentParser.parse_known_args
    return parse(_parser(), ["ini"], config_file_contents=contents, env_vars={})[0]  # type: ignore[no-any-return]


@dataclass
class PipeConfig:
    """Remembers which settings were asked for, so that what is left over is what was not carried."""

    path: Path
    text: str
    stated: dict[str, Any]
    """Each line's text, also of the keys that bilby_pipe does not know."""
    values: argparse.Namespace = field(default_factory=argparse.Namespace)
    taken: set[str] = field(default_factory=set)

    def peek(self, key: str) -> Any:
        value = getattr(self.values, options()[key].dest) if key in options() else self.stated.get(key)
        return None if value in ("None", "{}", [None], ["None"], [""], []) else value

    def take(self, key: str) -> Any:
        self.taken.add(key)
        return self.peek(key)

    def written(self, key: str) -> str:
        return _as_text(self.stated.get(key, ""))

    def error(self, key: str, fix: str) -> InputError:
        starts = (found.start(1) for found in KEY.finditer(self.text) if found[1].replace("_", "-") == key)
        line = self.text.count("\n", 0, next(starts, 0)) + 1
        return InputError(f"{self.path}, line {line}: {key} is {shorten(self.written(key))}", fix)

    def converted(self, key: str, convert: Callable[[Any], Converted], fix: str) -> Converted:
        """bilby_pipe's conversions fail with whichever exception comes first."""
        try:
            return convert(self.take(key))
        except Exception:
            raise self.error(key, fix) from None

    def number(self, key: str, value: Any) -> float:
        """`value` is the setting's, or one of its entries."""
        number = utils.string_to_int_float(value) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, int | float) or not math.isfinite(number):
            raise self.error(key, f"Write a plain number in place of {shorten(str(value))}.")
        return int(number) if number == int(number) and abs(number) < 2**53 else float(number)

    def entries(self, key: str) -> dict[str, Any]:
        if self.take(key) is None:
            return {}
        form = "Write it as {name: value, name: value}, with decimal points."
        entries = self.converted(key, lambda text: dict(utils.convert_string_to_dict(text)), form)
        # Of two entries with one name, bilby_pipe keeps the last.
        first: dict[str, str] = {}
        for name, value in re.findall(r"[{,]([\w-]+)[:=]([^,{}]*)", re.sub(r"""[\s'"]""", "", self.written(key))):
            if name in entries and first.setdefault(name, value) != value:
                raise self.error(key, f"It gives {name} two values: keep one.")
        return {str(name): None if value == "None" else value for name, value in entries.items()}

    @property
    def left(self) -> list[str]:
        """What is stated, differs from bilby_pipe's default, and was never asked for."""
        defaults = PipeConfig(self.path, "", {}, _parsed({}))
        return [key for key in self.stated if key not in self.taken and self.peek(key) != defaults.peek(key)]


def _items(text: str) -> dict[str, Any]:
    items = BilbyConfigFileParser().parse(io.StringIO(text + "\n"))[0]
    return {str(key).replace("_", "-"): value for key, value in items.items()}


def _syntax_error(path: Path, text: str) -> InputError:
    """bilby_pipe counts the lines that are left once it has joined some, so the line is looked for again."""
    seen: set[str] = set()
    opened = depth = 0
    for number, line in enumerate(text.split("\n"), 1):
        where, code = f"{path}, line {number}", line.partition("#")[0]
        if not depth and "{" not in code:
            try:
                _items(line)
            except Exception:
                return InputError(
                    f"{where}: {shorten(line)} is not a setting", "Write key = value, or start it with #."
                )
        if not depth and (key := KEY.match(code)):
            if (name := key[1].replace("_", "-")) in seen:
                return InputError(f"{where}: {name} is given twice", "Keep one of the two lines.")
            seen.add(name)
        opened = opened if depth else number
        depth = max(0, depth + code.count("{") - code.count("}"))
    if depth:
        return InputError(f"{path}, line {opened}: a bracket that opens here is never closed", "Close it.")
    return InputError(f"{path}: bilby_pipe cannot read it", "End each line inside { } with a comma, or join them.")


def _form(action: Any) -> str:
    if action.choices:
        return f"Write one of {', '.join(dict.fromkeys(map(str, action.choices)))}."
    kind = getattr(action.type, "type", action.type)
    forms = {int: "Write a whole number.", float: "Write one plain number, with a decimal point."}
    return "Write True or False." if action.nargs == 0 else forms.get(kind, "Write one value, with no brackets.")


def _value_error(config: PipeConfig, known: dict[str, Any]) -> InputError:
    for key, value in known.items():
        try:
            _parsed({key: value})
        except ValueError:
            return config.error(key, _form(options()[key]))
    return config.error("zero-noise", "bilby_pipe takes that or gaussian-noise: keep one.")


def read_pipe_config(path: Path) -> PipeConfig:
    text = "\n".join(read_text(path, LIMIT_MB).splitlines())
    refuse_foreign(path, text, BILBY_PIPE)
    if not any(key[1].lower() == "detectors" for key in KEY.finditer(text)):
        raise InputError(
            f"{path}: names no detectors, as {BILBY_PIPE} does", "Add a line such as detectors = [H1, L1]."
        )
    stated = None
    with suppress(Exception):
        stated = _items(text)
    if stated is None:
        raise _syntax_error(path, text)
    config = PipeConfig(path, text, stated)
    spellings = {key.lower(): key for key in options()}
    for key in stated.keys() - options().keys():
        if key.lower() in spellings and spellings[key.lower()] not in job_options():
            raise config.error(key, f"bilby_pipe would pass over it: write {spellings[key.lower()]}.")
    # The settings of jobs change from release to release, and none of them is needed.
    known = {key: value for key, value in stated.items() if key in options() and key not in job_options()}
    try:
        config.values = _parsed(known)
    except ValueError:
        raise _value_error(config, known) from None
    for key in NEVER_EMPTY:
        if config.peek(key) is None:
            raise config.error(key, "Give it a value, or remove the line.")
    for one, other in ALTERNATIVES:
        if config.peek(one) and config.peek(other):
            raise config.error(other, f"bilby_pipe takes that or {one}: keep one.")
    return config
