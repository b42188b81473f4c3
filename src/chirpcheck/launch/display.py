"""The progress bar, or plain lines where the output is a log file."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import rich.progress

from chirpcheck.launch.home import console
from chirpcheck.launch.progress import Progress, read_progress

SECONDS_BETWEEN_LINES = 30


def time_left(progress: Progress, seconds: float) -> str:
    """From the pace so far, `seconds` after the first recovery could start."""
    if not 0 < progress.finished < progress.planned.recoveries:
        return ""
    return f"{timedelta(seconds=round(seconds * (progress.planned.recoveries / progress.finished - 1)))} left"


def describe(progress: Progress) -> str:
    if progress.planned.recoveries == 0:
        return "Nothing new to recover; summarising"
    failed = f", {progress.count('failed')} failed" if progress.count("failed") else ""
    ending = "; summarising" if progress.finished >= progress.planned.recoveries else ""
    return f"Recovered {progress.count('done')} of {progress.planned.recoveries}{failed}{ending}"


class Display:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.opened = datetime.now(UTC)
        self.planned_at: float | None = None
        self.line, self.line_at = "", -float("inf")
        self.bar = rich.progress.Progress(
            "{task.description}",
            rich.progress.BarColumn(),
            rich.progress.TimeElapsedColumn(),
            "{task.fields[left]}",
            console=console,
            auto_refresh=False,
            transient=True,
            disable=not console.is_terminal,
        )
        self.task = self.bar.add_task("Planning", total=None, left="")

    def update(self) -> None:
        progress, now = read_progress(self.results), time.monotonic()
        if progress and progress.planned.started >= self.opened:  # otherwise an earlier run left it
            self.planned_at = self.planned_at or now
            text, left = describe(progress), time_left(progress, now - self.planned_at)
            total = progress.planned.recoveries or None
            self.bar.update(self.task, description=text, total=total, completed=progress.finished, left=left)
            if not console.is_terminal and text != self.line and now - self.line_at >= SECONDS_BETWEEN_LINES:
                self.line, self.line_at = text, now
                console.print(f"{text}, {left}" if left else text)
        self.bar.refresh()
