"""Shares pieces of work among forked processes. The pieces never depend on the cores, so neither do the results."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")
WORTH_FORKING = 0.15
"""Seconds of work."""
_inherited: list[Callable[[slice], Any]] = []
"""Forked processes find the work here, so nothing that it needs is pickled."""


def _timed(rows: slice) -> tuple[Any, float]:
    start = time.process_time()
    return _inherited[-1](rows), time.process_time() - start


class Cores:
    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._seconds_a_row: dict[str, float] = {}

    def map(self, work: Callable[[slice], Result], rows: int, step: int) -> list[Result]:
        """`work` on each `step` rows, in order. Whatever else it changes may be lost."""
        pieces = [slice(start, start + step) for start in range(0, rows, step)]
        if self.count == 1 or len(pieces) < 2:
            return [work(piece) for piece in pieces]
        _inherited.append(work)
        try:
            # The first call stays here, to be timed, and to compile its kernels once.
            if rows * self._seconds_a_row.get(work.__qualname__, 0) < WORTH_FORKING:
                done = [_timed(piece) for piece in pieces]
            else:
                with ProcessPoolExecutor(min(self.count, len(pieces)), multiprocessing.get_context("fork")) as pool:
                    done = list(pool.map(_timed, pieces))
        finally:
            _inherited.pop()
        self._seconds_a_row[work.__qualname__] = sum(seconds for _, seconds in done) / rows
        return [result for result, _ in done]
