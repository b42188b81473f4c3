"""Keeping other writers out of a results folder."""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chirpcheck.artifacts.record import RECORDS
from chirpcheck.errors import InputError
from chirpcheck.launch.install.home import exclusive

PIPELINE_INFO = Path("pipeline_info")
RUN_LOCK = PIPELINE_INFO / "run.lock"
"""Nextflow holds this one: see modules/support/run.nf."""
LAUNCH_LOCK = PIPELINE_INFO / "launch.lock"
LEFT_BY_A_START = ("run.lock", "launch.lock", "nextflow-*.log", "output-*.txt", "trace-*.txt")


def is_running(results: Path) -> bool:
    """Whether a Nextflow holds the folder. This only asks: taking the lock could turn a starting run away."""
    if not (results / RUN_LOCK).is_file():
        return False
    layout = "hhqqi4x"  # struct flock
    with (results / RUN_LOCK).open() as stream:
        holder = fcntl.fcntl(stream, fcntl.F_GETLK, struct.pack(layout, fcntl.F_RDLCK, os.SEEK_SET, 0, 0, 0))
    return struct.unpack(layout, holder)[0] != fcntl.F_UNLCK


def _refuse(results: Path) -> None:
    raise InputError(f"another run is writing to {results}", "`chirpcheck status` shows its progress")


@contextmanager
def claimed(results: Path) -> Iterator[None]:
    """Keep other commands out. If the first run into a folder is refused, the folder is left as it was."""
    info = results / PIPELINE_INFO
    try:
        new_folders = [folder for folder in (info, *info.parents) if not folder.exists()]
        info.mkdir(parents=True, exist_ok=True)
        before = set(info.iterdir())
        (results / LAUNCH_LOCK).open("a").close()
    except OSError as error:
        raise InputError(f"cannot write to {results} ({error.strerror})", "choose another --outdir") from error
    with exclusive(results / LAUNCH_LOCK, lambda: _refuse(results)):
        if is_running(results):
            _refuse(results)
        try:
            yield
        except InputError:
            if not any((results / RECORDS).glob("*.json")):
                for path in {path for pattern in LEFT_BY_A_START for path in info.glob(pattern)} - before:
                    path.unlink()
                with suppress(OSError):
                    for folder in new_folders:
                        folder.rmdir()
            raise


@contextmanager
def held(results: Path) -> Iterator[None]:
    """Keep plain Nextflow out as well."""
    with claimed(results), (results / RUN_LOCK).open("a") as stream:
        try:
            fcntl.lockf(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            _refuse(results)
        yield
