"""A function in a user's own file. It is loaded only when a waveform is made."""

import inspect
import runpy
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from chirpcheck.physics.waveforms.model import WaveformError
from chirpcheck.spelling import suggestion


@dataclass(frozen=True)
class UserFunction:
    path: Path
    name: str

    def __str__(self) -> str:
        return f"{self.path.name}:{self.name}"

    @cached_property
    def _function(self) -> Callable[..., Any]:
        with self._located():
            defined = runpy.run_path(str(self.path), run_name=self.path.stem)
        if not callable(function := defined.get(self.name)):
            functions = [name for name, value in defined.items() if inspect.isfunction(value)]
            raise WaveformError(
                f"{self.path.name} has no function {self.name}", suggestion(self.name, functions or ["none"])
            )
        return function

    @cached_property
    def _signature(self) -> list[inspect.Parameter]:
        found = list(inspect.signature(self._function).parameters.values())
        if not found:
            raise WaveformError(f"{self} takes no arguments", "make the frequencies or the times its first")
        return found

    @property
    def first_argument(self) -> str:
        return self._signature[0].name

    @cached_property
    def arguments(self) -> dict[str, bool]:
        """After the first, and whether each is required."""
        named = (each for each in self._signature[1:] if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL))
        return {each.name: each.default is each.empty for each in named}

    @cached_property
    def takes_keywords(self) -> bool:
        return any(each.kind == each.VAR_KEYWORD for each in self._signature)

    def __call__(self, first: Any, values: Mapping[str, Any], settings: Mapping[str, Any]) -> Any:
        """It gets the `values` and `settings` that it names, and the other settings if it takes any keyword."""
        given = dict(settings) if self.takes_keywords else {}
        for name, is_required in self.arguments.items():
            if name in values or name in settings:
                given[name] = values[name] if name in values else settings[name]
            elif is_required:
                fix = suggestion(name, [*values, *settings], "declare it under the campaign's `parameters`")
                raise WaveformError(f"{self} takes {name}, which is no parameter of the waveform", fix)
        with self._located():
            return self._function(first, **given)

    @contextmanager
    def _located(self) -> Iterator[None]:
        """Give a mistake the user's file and line."""
        try:
            yield
        except WaveformError:
            raise
        except (Exception, SystemExit) as error:
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)
            ]
            line, text = (error.lineno, error.msg) if isinstance(error, SyntaxError) else ([None, *lines][-1], error)
            raise WaveformError(
                f"{self.path.name}{f', line {line}' if line else ''}: {type(error).__name__}: {text}"
            ) from None
