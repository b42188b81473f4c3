"""Parameter names that a user's file gets wrong."""

from collections.abc import Collection

from chirpcheck.formats.text import shorten
from chirpcheck.physics.parameters import NEAR_ALIASES
from chirpcheck.spelling import suggestion


def unknown_parameter(name: str, known: Collection[str]) -> tuple[str, str]:
    """The reason and the fix."""
    fix = suggestion(name, known, "Parameters take bilby's names, such as chirp_mass.", NEAR_ALIASES)
    return f"unknown parameter {shorten(name)}", fix
