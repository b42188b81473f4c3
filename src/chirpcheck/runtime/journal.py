"""What a task leaves outside its own folder as it goes, so that neither progress nor finished work dies with it."""

import os
import shutil
import sys
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

from chirpcheck.artifacts.record import RECORDS, TaskRecord

Event = Literal["started", "done", "failed"]


def read_events(paths: Iterable[Path]) -> list[list[str]]:
    """[event, key, bytes in the job's checkpoint] for each whole line."""
    lines = (line.split() for path in paths for line in path.read_text().split("\n")[:-1])
    return [words for words in lines if len(words) == 3]  # a full disk can leave half a line


def checkpoint_path(key: str) -> Path | None:
    """Where a job may save its progress for a later attempt or run. None where tasks share no disk."""
    journal = Journal.of_task()
    return journal.checkpoint(key) if journal else None


@dataclass(frozen=True)
class Journal:
    log: Path
    """One line an event, for this batch in this run."""
    kept: Path
    """A checkpoint or, once it has finished, an archive for each job. Named by key, they serve any attempt or run."""

    @classmethod
    def of_task(cls) -> Self | None:
        log = os.environ.get("CHIRPCHECK_JOURNAL")
        return cls(Path(log), Path(os.environ["CHIRPCHECK_KEPT"])) if log else None

    def checkpoint(self, key: str) -> Path:
        return self.kept / f"{key}.checkpoint"

    def entry(self, event: Event, key: str) -> str:
        saved = self.checkpoint(key)
        return f"{event} {key} {saved.stat().st_size if saved.exists() else 0}\n"

    def note(self, event: Event, key: str) -> None:
        with self.log.open("a") as stream:
            stream.write(self.entry(event, key))

    def fruitless_starts(self, key: str) -> int:
        """How often this run has started the job from where it stands now, and so got no further."""
        return self.log.read_text().count(self.entry("started", key)) if self.log.exists() else 0

    def keep(self, root: Path, record: TaskRecord) -> None:
        """Keep the outputs of the record's one job, with the record, which says where they were made."""
        (job,) = record.jobs
        partial = self.kept / f".{uuid4().hex}.partial"
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(str(RECORDS / f"{record.task_id}.json"), record.model_dump_json())
            for output in job.outputs:
                archive.write(root / output.path, output.path)
        partial.replace(self.kept / f"{job.key}.zip")
        self.checkpoint(job.key).unlink(missing_ok=True)

    def restore(self, root: Path, key: str) -> None:
        """Unpack a job that an earlier attempt finished. A damaged archive gives nothing, so the job is done again."""
        path = self.kept / f"{key}.zip"
        if not path.exists():
            return
        try:
            with zipfile.ZipFile(path) as archive:
                whole = archive.testzip() is None
        except zipfile.BadZipFile:
            whole = False
        if whole:
            shutil.unpack_archive(path, root)
        else:
            print(f"{path} is damaged, so its job starts again", file=sys.stderr)
