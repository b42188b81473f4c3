"""What a user may have meant by a word that is not known."""

import difflib
from collections.abc import Collection, Mapping


def nearest(word: str, known: Collection[str], aliases: Mapping[str, str] | None = None) -> str | None:
    spellings = {other: name for other, name in (aliases or {}).items() if name in known}
    spellings |= {name.lower(): name for name in known}
    return next((spellings[near] for near in difflib.get_close_matches(word[:100].lower(), spellings, n=1)), None)


def suggestion(word: str, known: Collection[str], otherwise: str = "", aliases: Mapping[str, str] | None = None) -> str:
    """A fix for an error. It starts with a capital if `otherwise` does."""
    if name := nearest(word, known, aliases):
        return f"{'Did' if otherwise[:1].isupper() else 'did'} you mean {name}?"
    return otherwise or f"use one of {', '.join(known)}"
