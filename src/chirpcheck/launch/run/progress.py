"""How far a run has come, from the files that the pipeline and its tasks leave as they go."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from chirpcheck.launch.run.claim import PIPELINE_INFO
from chirpcheck.runtime.journal import Event, read_events

PROGRESS = PIPELINE_INFO / "chirpcheck-progress.json"


class Planned(BaseModel):
    """`PROGRESS`, which is there from the end of PLAN until the run is complete."""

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
        planned = Planned.model_validate_json((results / PROGRESS).read_bytes())
        last_events = {key: event for event, key, _ in read_events(planned.journals.glob("*"))}
    except (OSError, ValueError):  # a run that cannot be followed must still go on
        return None
    return Progress(planned, last_events)
