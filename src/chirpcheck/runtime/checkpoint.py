"""A log of a recovery's costly evaluations.

An interrupted recovery starts again from its seed, asks for the same evaluations, and finds them here. So it soon
stands where it stood and ends in the same bytes, which a sampler's own saved state cannot give.
"""

import hashlib
import io
import struct
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.numerics.arrays import Real

HEADER = struct.Struct("<16sQI")
"""The digest of the question, then the length of the answer and the CRC of both."""
QUIET_SECONDS = 10.0
"""A quicker recovery writes nothing."""
MOST_BYTES_A_SECOND = 2e5
"""An answer that comes faster is cheaper to work out again than to keep."""


class Checkpoint:
    """With no path it keeps nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._started = path, time.monotonic()
        self._answers = _index(path) if path and path.exists() else {}

    def recall(self, name: str, question: Mapping[str, Real], work: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The answer of `work`, which within one recovery depends only on `name` and `question`."""
        if self._path is None:
            return work()
        digest = hashlib.sha256(repr((name, list(question))).encode())
        for values in question.values():
            digest.update(values.tobytes())
        key, start = digest.digest()[:16], time.monotonic()
        if key in self._answers:
            with self._path.open("rb") as file:
                file.seek(self._answers[key])
                return np.load(file)
        answer, now = work(), time.monotonic()
        if now - self._started >= QUIET_SECONDS and answer.nbytes + 200 < MOST_BYTES_A_SECOND * (now - start):
            _append(self._path, key, answer)
        return answer


def _append(path: Path, key: bytes, answer: NDArray[Any]) -> None:
    """In one write, since several processes append. A full disk costs the log, and not the recovery."""
    buffer = io.BytesIO()
    np.save(buffer, answer)
    body = buffer.getvalue()
    with suppress(OSError), path.open("ab", buffering=0) as file:
        file.write(HEADER.pack(key, len(body), zlib.crc32(key + body)) + body)


def _index(path: Path) -> dict[bytes, int]:
    """Where each answer starts. The file is cut back to its last whole record, so that new ones can follow."""
    answers, end, size = {}, 0, path.stat().st_size
    with path.open("r+b") as file:
        while end + HEADER.size <= size:
            key, length, check = HEADER.unpack(file.read(HEADER.size))
            if not 0 < length <= size - end or zlib.crc32(key + file.read(length)) != check:
                break
            answers[key], end = end + HEADER.size, file.tell()
        file.truncate(end)
    return answers
