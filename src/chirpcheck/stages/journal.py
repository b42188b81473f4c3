"""What a task leaves outside its own folder as it goes, so that neither progress nor finished work dies with it."""

import shutil
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import uuid4

from chirpcheck.artifacts.record import RECORDS, TaskRecord

Event = Literal["started", "done", "failed"]


def read_events(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """(event, key) for each whole line."""
    lines = (line.partition(" ") for path in paths for line in path.read_text().split("\n")[:-1])
    return [(event, key) for event, _, key in lines]


@dataclass(frozen=True)
class Journal:
    log: Path
    """One line an event, for this batch in this run."""
    kept: Path
    """One archive a finished job, named by its key, so that it serves any later attempt or run."""

    def note(self, event: Event, key: str) -> None:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a") as stream:
            stream.write(f"{event} {key}\n")

    def interruptions(self) -> Counter[str]:
        """How often each job has been started in this run without coming to an end."""
        events = read_events([self.log] if self.log.exists() else [])
        started = Counter(key for event, key in events if event == "started")
        return started - Counter(key for event, key in events if event != "started")

    def keep(self, root: Path, record: TaskRecord) -> None:
        """Keep the outputs of the record's one job, with the record, which says where they were made."""
        (job,) = record.jobs
        self.kept.mkdir(parents=True, exist_ok=True)
        partial = self.kept / f".{uuid4().hex}.partial"
        with zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(str(RECORDS / f"{record.task_id}.json"), record.model_dump_json())
            for output in job.outputs:
                archive.write(root / output.path, output.path)
        partial.replace(self.kept / f"{job.key}.zip")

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
