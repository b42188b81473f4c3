"""The share of a run's CPU time that is not science: `python benchmarks/overhead.py RESULTS...`.

Each folder's last run must have been `chirpcheck run` on one machine. The share is an upper bound. Beside Nextflow,
the containers and each task's start-up, it counts all of PLAN, SUMMARISE, REPORT and RECORD, and the first job of
each batch task up to WARM_UP_SECONDS, since late imports and compilation happen inside that job.
"""

import json
import sys
from datetime import datetime
from pathlib import Path

from chirpcheck.artifacts.paths import KEYED_STAGES
from chirpcheck.artifacts.record import RECORDS, TaskRecord
from chirpcheck.launch.run.pipeline import USAGE

WARM_UP_SECONDS = 15.0  # more than the first recovery of tests/pipeline/campaign takes with an empty cache


def row(results: Path) -> str:
    usage = json.loads((results / USAGE).read_bytes())
    records = map(TaskRecord.read, (results / RECORDS).glob("*.json"))
    tasks = [task for task in records if task.started >= datetime.fromisoformat(usage["started"])]
    batches = [task for task in tasks if task.stage in KEYED_STAGES]
    in_tasks, in_batches = (sum(task.cpu_seconds for task in group) for group in (tasks, batches))
    parts = [
        usage["cpu_seconds"] - in_tasks,
        in_tasks - in_batches,
        in_batches - sum(job.cpu_seconds for task in batches for job in task.jobs),
        sum(map(warm_up, batches)),
    ]
    recoveries = sum(job.status == "done" for task in batches if task.stage == "recover" for job in task.jobs)
    figures = " | ".join(f"{figure:,.0f}" for figure in (recoveries, usage["cpu_seconds"], *parts))
    return f"{results} | {figures} | {sum(parts) / usage['cpu_seconds']:.1%}"


def warm_up(task: TaskRecord) -> float:
    """INJECT's first job is a PSD, and its second the first data."""
    worked = [job.cpu_seconds for job in task.jobs if job.status != "skipped"]
    return min(WARM_UP_SECONDS, sum(worked[: 2 if task.stage == "inject" else 1]))


if __name__ == "__main__":
    print("Run | Recoveries | CPU s | Outside tasks | Campaign stages | Task start-up | First jobs | Share")
    for folder in sys.argv[1:]:
        print(row(Path(folder)))
