"""The progress bar, or plain lines where the output is a log file."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import rich.progress

from chirpcheck.launch.install.home import console
from chirpcheck.launch.run.progress import Progress, read_progress

SECONDS_BETWEEN_LINES = 30


def time_left(progress: Progress, seconds: float, finished_before: int = 0) -> str:
    """From the pace of the last `seconds`."""
    since, to_do = progress.finished - finished_before, progress.planned.recoveries - progress.finished
    return f"{timedelta(seconds=round(seconds * to_do / since))} left" if since > 0 and to_do > 0 else ""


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
        self.pace_from = (time.monotonic(), 0)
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
            if self.pace_from[1] == 0:  # until the first result, time goes to queues, imports and compilation
                self.pace_from = (now, progress.finished)
            text, left = describe(progress), time_left(progress, now - self.pace_from[0], self.pace_from[1])
            total = progress.planned.recoveries or None
            self.bar.update(self.task, description=text, total=total, completed=progress.finished, left=left)
            is_due = now - self.line_at >= SECONDS_BETWEEN_LINES or progress.finished >= progress.planned.recoveries
            if is_due and text != self.line and not console.is_terminal:
                self.line, self.line_at = text, now
                console.print(f"{text}, {left}" if left else text)
        self.bar.refresh()
