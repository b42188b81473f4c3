"""How far a run has come, from the files that the pipeline and its tasks leave as they go."""

import fcntl
import os
import struct
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from chirpcheck.runtime.journal import Event, read_events

PIPELINE_INFO = Path("pipeline_info")


class Planned(BaseModel):
    """pipeline_info/progress.json, which is there from the end of PLAN until the run is complete."""

    started: datetime
    recoveries: int
    """Those that the results folder lacked."""
    plan: Path
    journals: Path


@dataclass(frozen=True)
class Progress:
    planned: Planned
    last_events: dict[str, str]
    """Of each recovery that has started, by its key."""

    def count(self, event: Event) -> int:
        return list(self.last_events.values()).count(event)

    @property
    def finished(self) -> int:
        return self.count("done") + self.count("failed")


def read_progress(results: Path) -> Progress | None:
    try:
        planned = Planned.model_validate_json((results / PIPELINE_INFO / "progress.json").read_bytes())
        last_events = {key: event for event, key, _ in read_events(planned.journals.glob("*"))}
    except (OSError, ValueError):  # a run that cannot be followed must still go on
        return None
    return Progress(planned, last_events)


def is_running(results: Path) -> bool:
    """Whether a Nextflow holds the folder. This only asks: taking the lock could turn a starting run away."""
    path = results / PIPELINE_INFO / "run.lock"
    if not path.exists():
        return False
    layout = "hhqqi4x"  # struct flock
    with path.open() as stream:
        holder = fcntl.fcntl(stream, fcntl.F_GETLK, struct.pack(layout, fcntl.F_RDLCK, os.SEEK_SET, 0, 0, 0))
    return struct.unpack(layout, holder)[0] != fcntl.F_UNLCK
