"""The folder that an export goes to."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chirpcheck.errors import InputError

UNFINISHED = ".chirpcheck-export-"


def require_unused(target: Path) -> None:
    """What a killed export left does not count."""
    if target.is_file() or any(not path.name.startswith(UNFINISHED) for path in target.glob("*")):
        raise InputError(f"{target} is in use, and exports overwrite nothing", "Give --outdir a new or empty folder.")


@contextmanager
def filled(target: Path) -> Iterator[Path]:
    """A folder to write to, whose content moves to `target` if the block succeeds."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=target, prefix=UNFINISHED)
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}", "Give another place with --outdir.") from None
    with scratch as name:
        yield Path(name)
        require_unused(target)
        for path in list(Path(name).iterdir()):
            path.rename(target / path.name)
