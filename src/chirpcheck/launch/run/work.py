"""The folder in which a run's tasks work."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from chirpcheck.errors import InputError
from chirpcheck.hashing import content_key
from chirpcheck.launch.install.home import home

WORK = ".chirpcheck-work"


def is_plain(path: Path) -> bool:
    """Nextflow passes the paths of the pipeline and the work folder to the shell unquoted."""
    return re.fullmatch(r"[\w./+@%=-]+", str(path)) is not None


def work_folder(results: Path, parent: Path | None) -> Path:
    """The same for every run into one results folder, so that a run finds what a broken one finished."""
    name = f"chirpcheck-work-{os.getuid()}-{content_key(str(results))}"
    if parent is not None:
        if not is_plain(parent.resolve()):
            raise InputError(f"tasks cannot run in {parent.resolve()}", "choose a path without spaces or punctuation")
        return parent.resolve() / name
    if is_plain(results):
        return results / WORK  # on a cluster, this is where nodes can surely reach
    for folder in (home().resolve(), Path(tempfile.gettempdir()).resolve()):
        if is_plain(folder) and os.access(folder, os.W_OK):
            return folder / name
    raise InputError("tasks need a folder whose path has no spaces or punctuation", "name one with --work-dir")


def clear(work: Path) -> None:
    """Delete the work folder, but for what the next run can use of recoveries that failed."""
    kept = {path.parent for path in work.glob("tasks/kept-*/[!.]*")}
    for folder in set(work.glob("tasks/*")) - kept if kept else [work]:
        shutil.rmtree(folder, ignore_errors=True)  # the results are whole, whatever a network file system holds open
