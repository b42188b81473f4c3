"""Runs Nextflow so that nothing it started outlives it, however either of us is stopped."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from chirpcheck.runtime.worker import end_with_parent

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def supervise(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], output: Path, tick: Callable[[], None]
) -> int:
    """The exit status, or minus the signal that stopped the run. `tick` is called about once a second."""
    stops: list[int] = []
    with output.open("w") as stream:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
            preexec_fn=lambda: end_with_parent(signal.SIGTERM),
        )

    def stop(number: int, _: object) -> None:
        # Asked once, Nextflow cancels its jobs. Asked twice, we no longer wait for that.
        process.send_signal(signal.SIGKILL if stops else signal.SIGTERM)
        stops.append(number)

    heeded = [number for number in STOPS if signal.getsignal(number) != signal.SIG_IGN]  # nohup stays in force
    handlers = {number: signal.signal(number, stop) for number in heeded}
    try:
        while process.poll() is None:
            before = time.monotonic()
            tick()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(max(1, 50 * (time.monotonic() - before)))  # a large campaign is looked at less often
    finally:
        process.terminate()
        process.wait()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return -stops[0] if stops else process.returncode
