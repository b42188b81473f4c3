"""The store's own SHA-256, kept after its last block, where DuckDB does not look.

A digest in a second file could not be replaced in the same instant as the store.
"""

import hashlib
from pathlib import Path

from chirpcheck.hashing import file_sha256

MARK = b"\nchirpcheck-sha256 "
LENGTH = len(MARK) + 64
CHUNK = 1 << 20


def seal(store: Path) -> None:
    digest = file_sha256(store)
    with store.open("ab") as stream:
        stream.write(MARK + digest.encode())


def is_sealed(store: Path) -> bool:
    """Whether every byte is as chirpcheck wrote it."""
    body = store.stat().st_size - LENGTH
    digest = hashlib.sha256()
    with store.open("rb") as stream:
        for start in range(0, body, CHUNK):
            digest.update(stream.read(min(CHUNK, body - start)))
        return stream.read() == MARK + digest.hexdigest().encode()
