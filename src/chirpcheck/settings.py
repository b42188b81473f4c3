"""The base of every model that a campaign file fills in."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict

from chirpcheck.spelling import suggestion


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class NamesFile:
    """Marks a field that names an input file."""


# Users write a path relative to the campaign. Loading turns it into `files/<digest>/<name>`, relative to
# `inputs/`, so any key that hashes the settings hashes the file's content too.
File = Annotated[str, NamesFile]


def expand_word(value: Any, key: str) -> Any:
    """Let `waveform: IMRPhenomXAS` stand for `waveform: {approximant: IMRPhenomXAS}`."""
    return {key: value} if isinstance(value, str) else value


def one_of(known: Collection[str], noun: str, aliases: Mapping[str, str] | None = None) -> AfterValidator:
    def check(word: str) -> str:
        if word not in known:
            raise ValueError(f"unknown {noun}; {suggestion(word, known, aliases=aliases)}")
        return word

    return AfterValidator(check)
