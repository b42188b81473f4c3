"""The syntax of a bilby_pipe configuration: `key = value` lines, with loose lists and dictionaries."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from chirpcheck.errors import InputError
from chirpcheck.formats.text import read_text, shorten

LIMIT_MB = 1
ENTRY = re.compile(r"-{0,2}([A-Za-z][\w-]*)\s*(?:[=:]\s*(.*))?", re.DOTALL)
TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^,()\[\]{}'"]+|.""", re.DOTALL)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def split_items(text: str) -> list[str]:
    """What stands between the outermost commas."""
    items, depth = [[""]], 0
    for token in TOKEN.findall(text[1:-1] if text.startswith(("{", "[", "(")) else text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth == 0:
            items.append([])
        else:
            items[-1].append(token)
    return [item for parts in items if (item := _unquoted("".join(parts)))]


@dataclass(frozen=True)
class Setting:
    where: str
    key: str
    text: str

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {self.key} is {shorten(self.text)}. {problem}")

    def number(self) -> float:
        try:
            value = float(self.text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error("Write one plain number.")
        return int(value) if value.is_integer() else value

    def is_true(self) -> bool:
        if self.text.lower() not in ("true", "false", "yes", "no", "1", "0"):
            raise self.error("Write True or False.")
        return self.text.lower() in ("true", "yes", "1")

    def entries(self) -> dict[str, "Setting"]:
        """Of `{H1: path, L1=path}`. Those set to None are left out."""
        pairs = [re.split(r"[:=]", item, maxsplit=1) for item in split_items(self.text)]
        if any(len(pair) != 2 for pair in pairs):
            raise self.error("Write it as {name: value, name: value}.")
        texts = {_unquoted(name): _unquoted(value) for name, value in pairs}
        return {
            name: Setting(self.where, f"{self.key}: {name}", text) for name, text in texts.items() if text != "None"
        }


@dataclass
class PipeConfig:
    """Hands each setting out once, so that what is left over is what was not carried."""

    path: Path
    left: dict[str, Setting] = field(default_factory=dict)

    def take(self, key: str) -> Setting | None:
        return self.left.pop(key, None)

    def text(self, key: str, default: str) -> str:
        return setting.text if (setting := self.take(key)) else default

    def number(self, key: str, default: float) -> float:
        return setting.number() if (setting := self.take(key)) else default

    def flag(self, key: str) -> bool:
        return setting.is_true() if (setting := self.take(key)) else False

    def entries(self, key: str) -> dict[str, Setting]:
        return setting.entries() if (setting := self.take(key)) else {}


def _statements(path: Path) -> Iterator[tuple[int, str]]:
    """A value goes on for as many lines as its brackets stay open."""
    start, depth, parts = 0, 0, list[str]()
    for number, raw in enumerate(read_text(path, LIMIT_MB).splitlines(), 1):
        line = re.split(r"(?:^|\s)[#;]", raw, maxsplit=1)[0].strip().removesuffix("\\")
        if not line or (not parts and re.fullmatch(r"\[.*\]", line)):
            continue
        start = start if parts else number
        parts.append(line)
        depth += line.count("{") + line.count("[") - line.count("}") - line.count("]")
        if depth <= 0:
            yield start, " ".join(parts)
            depth, parts = 0, []
    if parts:
        raise InputError(f"{path}, line {start}: a bracket that opens here is never closed", "Close it.")


def read_pipe_config(path: Path) -> PipeConfig:
    settings: dict[str, Setting] = {}
    for line, statement in _statements(path):
        where = f"{path}, line {line}"
        if not (entry := ENTRY.fullmatch(statement)):
            raise InputError(
                f"{where}: {shorten(statement)} is not a setting", "Write key = value, or start it with #."
            )
        key = entry[1].lower().replace("_", "-")
        setting = Setting(where, key, "True" if entry[2] is None else _unquoted(entry[2]))
        if settings.setdefault(key, setting).text != setting.text:
            raise setting.error("An earlier line gives it another value. Keep one of the two.")
    return PipeConfig(path, {key: each for key, each in settings.items() if each.text not in ("None", "", "{}", "[]")})
