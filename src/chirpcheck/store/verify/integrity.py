"""Hashing a results folder's files again."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chirpcheck.hashing import file_sha256
from chirpcheck.store.database.connection import Connection
from chirpcheck.store.database.files import KEPT_FOR_GOOD, recordable_files


@dataclass(frozen=True)
class Finding:
    problem: str
    """changed, missing, extra or stale."""
    path: str
    detail: str
    stage: str | None = None


def check_files(store: Connection, folder: Path, condition: str = "true") -> Iterator[Finding]:
    """The newest run's artifacts that meet an SQL condition."""
    query = f"SELECT path, sha256, stage FROM artifacts WHERE {condition} ORDER BY path"
    for path, sha256, stage in store.execute(query).fetchall():
        yield from _check(folder, path, [sha256], stage)


def check_other_files(store: Connection, folder: Path) -> Iterator[Finding]:
    """What earlier runs left must be as they left it, and there must be nothing else."""
    earlier = store.execute(
        """
        SELECT path, list(DISTINCT sha256), any_value(stage) FROM (
            SELECT path, sha256, stage FROM history.artifacts
            UNION ALL
            SELECT path, sha256, stage FROM history.job_files JOIN history.jobs USING (task_id, job)
            WHERE direction = 'output'
        ) ANTI JOIN artifacts USING (path) GROUP BY path ORDER BY path
        """
    ).fetchall()
    for path, digests, stage in earlier:
        # A later run may remove an earlier one's tables, figures and inputs.
        if path.startswith(KEPT_FOR_GOOD) or (folder / path).exists():
            yield from _check(folder, path, digests, stage)
    known = {path for path, _, _ in earlier} | {path for (path,) in store.sql("SELECT path FROM artifacts").fetchall()}
    for file in recordable_files(folder):
        if file.as_posix() not in known:
            yield Finding("extra", file.as_posix(), "no finished run recorded this file")


def _check(folder: Path, path: str, digests: list[str], stage: str) -> Iterator[Finding]:
    if not (folder / path).is_file():
        yield Finding("missing", path, f"recorded with SHA-256 {digests[0][:12]}", stage)
        return
    try:
        found = file_sha256(folder / path)
    except OSError as error:
        yield Finding("missing", path, f"cannot be read: {error.strerror}", stage)
        return
    if found not in digests:
        yield Finding("changed", path, f"SHA-256 is {found[:12]}, and was {digests[0][:12]}", stage)
