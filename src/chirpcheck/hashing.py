"""Content digests, which identify every artifact and unit."""

import hashlib
import json
from pathlib import Path
from typing import Any

KEY_LENGTH = 24  # 96 bits: no collision among any number of units that a cluster could run


def canonical_json(value: Any) -> str:
    """JSON that is equal for equal values, whatever the order of their keys."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def content_key(*parts: Any) -> str:
    """A short name for everything that determines an artifact."""
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()[:KEY_LENGTH]
