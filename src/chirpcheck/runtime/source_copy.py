"""Copies of the pipeline's source, laid out as in a checkout. Standard library only: see task_environment."""

import shutil
import tempfile
from pathlib import Path

from chirpcheck.hashing import content_key, file_sha256
from chirpcheck.layout import PACKAGE, PIPELINE

PARTS = ("main.nf", "nextflow.config", "nextflow_schema.json", "bin", "conf", "containers", "modules", "provenance")
"""With the package, all that a run uses. modules/support/submission.nf stages the same."""


def source_files(pipeline: Path) -> dict[str, Path]:
    """Each file under its name in a checkout."""
    package = PACKAGE if pipeline == PIPELINE else pipeline / "src/chirpcheck"
    files = {}
    for name, top in [*((part, pipeline / part) for part in PARTS), ("src/chirpcheck", package)]:
        for path in [top, *top.rglob("*")]:
            inner = path.relative_to(top)
            if path.is_file() and not any(part.startswith((".", "__pycache__", "_pipeline")) for part in inner.parts):
                files[Path(name, inner).as_posix()] = path
    return dict(sorted(files.items()))


def source_digest(pipeline: Path) -> str:
    return content_key({name: file_sha256(path) for name, path in source_files(pipeline).items()})


def copy_source(pipeline: Path, target: Path) -> None:
    for name, path in source_files(pipeline).items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name)


def cached_source(pipeline: Path, cache: Path) -> Path:
    """A copy whose path depends only on its content, so that bytecode and numba's machine code are found again."""
    target = cache / f"source-{source_digest(pipeline)}"
    if target.exists():
        return target
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache, prefix=".") as scratch:
        copy = Path(scratch, "source")
        copy_source(pipeline, copy)
        target = cache / f"source-{source_digest(copy)}"  # the original may have been edited meanwhile
        try:
            copy.rename(target)
        except OSError:
            if not target.exists():  # otherwise another task was first
                raise
    return target
