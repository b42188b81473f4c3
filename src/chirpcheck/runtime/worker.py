"""A forked process that does one piece of work after another, so that a crash or a hang costs only that piece."""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from chirpcheck.errors import ChirpcheckError
from chirpcheck.runtime.usage import cpu_seconds

PR_SET_PDEATHSIG = 1
FORK = multiprocessing.get_context("fork")  # the child inherits the imports and the work, so neither is paid twice


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    cpu_seconds: float = 0.0
    lost: bool = False
    """The process died or hung. Unlike an exception, that may not happen again."""
    timed_out: bool = False


def attempt(work: Callable[[], None]) -> Outcome:
    start = cpu_seconds()
    try:
        work()
    except Exception as error:
        traceback.print_exc()
        message = str(error) if isinstance(error, ChirpcheckError) else f"{type(error).__name__}: {error}"
        return Outcome(message, cpu_seconds() - start)
    return Outcome(cpu_seconds=cpu_seconds() - start)


def end_with_parent(by: signal.Signals = signal.SIGKILL) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, by)


def serve(works: Sequence[Callable[[], None]], pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()
    # Left alive, this process would write to a checkpoint beside its task's next attempt, and a recovery's helpers
    # would hold the pipe open and so hide a crash.
    end_with_parent()
    os.register_at_fork(after_in_child=end_with_parent)
    gc.freeze()  # So that collecting after each piece, whose arrays lie in cycles, never walks the libraries.
    try:
        while True:
            modules = len(sys.modules)
            pipe.send(attempt(works[pipe.recv()]))
            gc.collect()
            if len(sys.modules) > modules:
                gc.freeze()
    except (EOFError, ConnectionError):
        return


def cause_of_death(exit_code: int | None) -> str:
    if exit_code == -signal.SIGKILL:
        return "the process was killed, perhaps for want of memory"
    if exit_code is not None and exit_code < 0:
        return f"the process crashed: {signal.strsignal(-exit_code)}"
    return f"the process ended with status {exit_code}"


class Worker:
    def __init__(self, works: Sequence[Callable[[], None]], limit_seconds: float | None) -> None:
        self.works = works
        self.limit_seconds = limit_seconds
        self.running: tuple[BaseProcess, Connection] | None = None

    def do(self, index: int) -> Outcome:
        (process, pipe), timed_out = self.running or self._start(), False
        try:
            pipe.send(index)
            if pipe.poll(self.limit_seconds):
                return pipe.recv()
        except (EOFError, ConnectionError):
            process.join()
            error = cause_of_death(process.exitcode)
        else:
            error, timed_out = f"stopped after {self.limit_seconds:g} s without a result", True
        self.close()
        return Outcome(error, lost=True, timed_out=timed_out)

    def close(self) -> None:
        if self.running:
            process, pipe = self.running
            process.kill()
            process.join()
            pipe.close()
            self.running = None

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = FORK.Pipe()
        process = FORK.Process(target=serve, args=(self.works, theirs, ours))
        process.start()
        theirs.close()
        self.running = process, ours
        return self.running
