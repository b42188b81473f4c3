"""The cache folder that holds everything that set-up installs, and its locks against two writers."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from chirpcheck.errors import ChirpcheckError

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def home() -> Path:
    """conf/setup.config finds the same folder."""
    return Path(os.environ.get("CHIRPCHECK_HOME") or Path.home() / ".cache" / "chirpcheck").absolute()


def downloads(cache: Path | None = None) -> Path:
    folder = (cache or home()) / "downloads"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def exclusive(path: Path, when_held: Callable[[], None]) -> Iterator[int]:
    """Hold the lock on `path`. The kernel frees it when its holders die, so it is never stale."""
    with path.open("a") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            when_held()
            fcntl.flock(stream, fcntl.LOCK_EX)
        yield stream.fileno()


def built(folder: Path, what: str, build: Callable[[Path], None], is_intact: Callable[[], bool] = lambda: True) -> Path:
    """`folder`, built first unless it is whole. A whole one is only read, so the cache may be read-only."""
    whole = folder / ".whole"
    if whole.exists() and is_intact():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with exclusive(folder.with_name(f".{folder.name}.lock"), lambda: console.print(f"Waiting for {what}")):
            if whole.exists() and not is_intact():
                console.print(f"{folder} is damaged")
                whole.unlink()
                shutil.rmtree(downloads(folder.parent))  # its files are hard links to the same data
            if not whole.exists():
                console.print(f"Setting up {what}, once, in {folder}")
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                whole.touch()
    except OSError as error:
        raise ChirpcheckError(f"could not set up {what}: {error}", "CHIRPCHECK_HOME names another folder.") from error
    return folder
