"""Runs an engine's program, so that whatever it does costs only its own recovery."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from chirpcheck.errors import ChirpcheckError
from chirpcheck.runtime.worker import cause_of_death, end_with_parent

LOG_BYTES = 4000
"""The end of its output that is kept, in the record of a job that fails."""


def run_command(command: Sequence[str], folder: Path, minutes: float | None, cores: int) -> str:
    """Returns the end of its output."""
    # A script may import the files beside it, and is told nothing of where the run keeps its own.
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("CHIRPCHECK_", "PYTHONSAFE"))
    }
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment | {"CHIRPCHECK_CPUS": str(cores)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=end_with_parent,
        )
    except (OSError, ValueError) as error:
        raise ChirpcheckError(f"cannot start the engine: {error}", "list its program under engine.files") from None
    with process:
        try:
            log = _follow(process, time.monotonic() + 60 * (minutes or float("inf")))
            status = process.poll()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if status != 0:
        cause = f"it was stopped after {minutes:g} minutes" if status is None else cause_of_death(status)
        raise ChirpcheckError(with_log(f"the engine failed: {cause}", log))
    return log


def with_log(reason: str, log: str) -> str:
    return f"{reason}. Its output ends:\n{log}" if log else reason


def _follow(process: "subprocess.Popen[bytes]", deadline: float) -> str:
    """Until it ends, which a child of its that holds the pipe open must not hide."""
    assert process.stdout is not None
    tail, pipes = b"", [process.stdout.fileno()]
    while time.monotonic() < deadline:
        ended = process.poll() is not None
        if select.select(pipes, [], [], 0 if ended else 0.05)[0]:
            chunk = os.read(pipes[0], 2**20)
            tail, pipes = (tail + chunk)[-LOG_BYTES:], pipes if chunk else []
        if ended:
            break
    return tail.decode(errors="replace").strip()
