"""Reading summary.json. Its last key, the fingerprint, is left out unless asked for: it can take gigabytes to parse."""

import json
from itertools import takewhile
from pathlib import Path
from typing import Any

from chirpcheck.errors import InputError

LAST_KEY = b' "fingerprint": {\n'


def read_summary(outdir: Path, *, whole: bool = False) -> dict[str, Any]:
    path = outdir / "summary.json"
    try:
        with path.open("rb") as stream:
            text = stream.read() if whole else b"".join(takewhile(LAST_KEY.__ne__, stream))
        return dict(json.loads(text[:-2] + b"}" if text.endswith(b",\n") else text))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}", "Give the folder of a finished run.") from None
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error})", "Run the campaign again.") from None


def failures(conclusions: dict[str, Any]) -> str:
    """Empty if every recovery finished."""
    counts = conclusions["counts"]
    return f"{counts['failed']} of {counts['n']} recoveries failed; the report lists them" if counts["failed"] else ""
