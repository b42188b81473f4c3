"""A YAML file's values, and the line that each came from."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from chirpcheck.campaign.limits import MAX_FILE_BYTES, MAX_NESTING, MAX_VALUES
from chirpcheck.campaign.settings import Keys
from chirpcheck.errors import InputError

# true and false stay text, which the model reads as a switch and refuses as a number.
TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "int", "float")}
PASTED_SPACES = str.maketrans("\u00a0\u202f\u2009", "   ", "\u200b")  # they look like spaces, but not to YAML
MERGE_TAG = "tag:yaml.org,2002:merge"


@dataclass(frozen=True)
class Source:
    path: Path
    lines: Mapping[Keys, int]

    def written(self, keys: Iterable[str | int]) -> Keys:
        """Those of the keys that are in the file. Short forms and defaults leave some out."""
        found: Keys = ()
        for key in keys:
            if (*found, key) in self.lines:
                found = (*found, key)
        return found

    def place(self, keys: Iterable[str | int]) -> tuple[str, str]:
        """The file and line, and the setting."""
        found = self.written(keys)
        setting = "".join(f"[{key}]" if isinstance(key, int) else f".{key[:60]}" for key in found).removeprefix(".")
        return f"{self.path}, line {self.lines.get(found, 1)}", setting

    def error(self, keys: Iterable[str | int], reason: str, fix: str = "") -> InputError:
        return InputError(reason, fix, *self.place(keys))

    @contextmanager
    def at(self, keys: Iterable[str | int]) -> Iterator[None]:
        """Give the line of these keys to bad input that is found inside."""
        try:
            yield
        except InputError as error:
            raise (error if error.place else error.at(*self.place(keys))) from None


def read_yaml(path: Path) -> tuple[Any, Source]:
    text = read_text(path)
    lines: dict[Keys, int] = {}
    source = Source(path, lines)
    try:
        _check_size(YAML(typ="safe", pure=True).parse(text), path)
        root = YAML(typ="safe", pure=True).compose(text)
        return (None if root is None else _Builder(source, lines).value(root, ())), source
    except MarkedYAMLError as error:
        raise InputError(_syntax_message(path, text, error)) from None
    except (YAMLError, AssertionError) as error:  # ruamel.yaml asserts on a %YAML version that it lacks
        raise InputError(f"{path} is not YAML ({str(error).splitlines()[0]})", "Save it as plain UTF-8 text.") from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes", "Move long lists into a table.")
        return content.decode("utf-8-sig").translate(PASTED_SPACES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}", "Check the path.") from None
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text", "Save the file as UTF-8.") from None


def _syntax_message(path: Path, text: str, error: MarkedYAMLError) -> str:
    line = (error.problem_mark or error.context_mark).line + 1
    context = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    written = "".join(text.split("\n")[line - 1 : line])
    fixes = {"\t": "Use spaces in place of tabs.", "```": "Remove the Markdown fence."}
    fix = next(
        (fixes[mark] for mark in fixes if mark in written), "Check the indentation, colons, quotes and brackets."
    )
    return f"{path}, line {line}: not valid YAML: {error.problem}{context}. {fix}"


def _check_size(stream: Iterable[events.Event], path: Path) -> None:
    """Count on the parser's events, so that nothing is built from a file that would expand without end."""
    count = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in stream:
        if isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, count))
            anchor_sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
            count += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchor_sizes[anchor] = count - start
        elif isinstance(event, events.AliasEvent):
            count += anchor_sizes.get(event.anchor, 1)
        elif isinstance(event, events.ScalarEvent):
            anchor_sizes[event.anchor] = 1 + len(event.value) // 1000
            count += anchor_sizes[event.anchor]
        where = f"{path}, line {event.start_mark.line + 1}"
        if len(open_collections) > MAX_NESTING:
            raise InputError(f"{where}: nested deeper than the limit of {MAX_NESTING} levels", "Flatten it.")
        if count > MAX_VALUES:
            raise InputError(
                f"{where}: over the limit of {MAX_VALUES:,} values, with aliases expanded",
                "Use fewer aliases, or move long lists into a table.",
            )


class _Builder:
    """Turns YAML nodes into plain values. Keys and dates stay text, and tags build no objects."""

    def __init__(self, source: Source, lines: dict[Keys, int]) -> None:
        self.source = source
        self.lines = lines
        self.constructor = YAML(typ="safe", pure=True).constructor

    def value(self, node: nodes.Node, keys: Keys, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise self.source.error(
                keys, f"aliases nest deeper than the limit of {MAX_NESTING} levels", "Flatten them."
            )
        if isinstance(node, nodes.MappingNode):
            return self._mapping(node, keys, depth + 1)
        if isinstance(node, nodes.SequenceNode):
            self.lines.update({(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)})
            return [self.value(item, (*keys, index), depth + 1) for index, item in enumerate(node.value)]
        if node.tag not in TYPED_TAGS:
            return node.value
        try:
            return self.constructor.construct_object(node)
        except (ValueError, KeyError, IndexError):
            raise self.source.error(keys, f"cannot read {node.value[:40]!r}", "write a plain number") from None

    def _mapping(self, node: nodes.MappingNode, keys: Keys, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in sorted(node.value, key=lambda pair: pair[0].tag != MERGE_TAG):
            if key.tag == MERGE_TAG:
                for other in reversed(item.value) if isinstance(item, nodes.SequenceNode) else [item]:
                    if not isinstance(other, nodes.MappingNode):
                        raise self.source.error(keys, "<< merges only mappings", "point it at one")
                    merged |= self.value(other, keys, depth)
                continue
            if not isinstance(key, nodes.ScalarNode):
                raise self.source.error(keys, "a key must be a plain word", "check the brackets")
            path = (*keys, key.value)
            first_line, self.lines[path] = self.lines.get(path), key.start_mark.line + 1
            if key.value in own:
                raise self.source.error(path, f"already given on line {first_line}", "keep one of the two")
            own[key.value] = self.value(item, path, depth)
        return merged | own
