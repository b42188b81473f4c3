"""What the parts of an import share: the configuration, its files, and what the user is to be told."""

from dataclasses import dataclass, field
from typing import Any

from bilby_pipe.input import Input

from chirpcheck.formats.bilby_pipe.config import PipeConfig
from chirpcheck.formats.bilby_pipe.files import Files
from chirpcheck.formats.text import shorten


@dataclass
class Remarks:
    problems: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """Files that were not found."""
    changed: list[str] = field(default_factory=list)
    assumed: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    """Settings that could change a posterior, and are not carried over."""
    unneeded: list[str] = field(default_factory=list)


@dataclass
class Conversion:
    config: PipeConfig
    files: Files
    remarks: Remarks
    inputs: Any = field(default_factory=lambda: Input(None, None, print_msg=False))
    """bilby_pipe's own, whose properties interpret the settings."""

    def interpreted(self, key: str, fix: str) -> Any:
        """Only for settings whose property opens no file and imports nothing."""

        def through_inputs(value: Any) -> Any:
            setattr(self.inputs, key.replace("-", "_"), value)
            return getattr(self.inputs, key.replace("-", "_"))

        return self.config.converted(key, through_inputs, fix)

    def number(self, key: str) -> float:
        return self.config.number(key, self.config.take(key))

    def drop(self, key: str, entries: dict[str, Any]) -> None:
        self.remarks.dropped += [f"{key}: {name} = {shorten(str(value))}" for name, value in entries.items()]
