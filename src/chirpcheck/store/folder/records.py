"""Tasks' records, beside those that a store holds."""

import json
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

from chirpcheck.artifacts.record import RECORDS, TaskRecord
from chirpcheck.errors import ChirpcheckError
from chirpcheck.hashing import file_sha256
from chirpcheck.store.database.connection import Connection, Row, column, rows
from chirpcheck.store.database.files import is_inside
from chirpcheck.store.database.quoting import literal


def stored_record(store: Connection, task_id: str) -> TaskRecord:
    """`store` holds the tables themselves, whose rows are in the order of the record."""
    if not task_id.isalnum():  # it becomes a file's name
        raise ChirpcheckError("The store has been altered: a task has a name that chirpcheck does not give")
    which = f"WHERE task_id = {literal(task_id)} ORDER BY rowid"
    [task] = rows(store, f"FROM history.tasks {which}")
    jobs: dict[int, Row] = {
        job["job"]: job | {"seeds": json.loads(job["seeds"]), "inputs": [], "outputs": []}
        for job in rows(store, f"FROM history.jobs {which}")
    }
    for file in rows(store, f"FROM history.job_files {which}"):
        jobs[file["job"]][f"{file['direction']}s"].append(file)
    times = {name: task[name].replace(tzinfo=UTC) for name in ("started", "finished")}
    return TaskRecord.model_validate(task | times | {"jobs": list(jobs.values())})


def restore_records(store: Connection, root: Path) -> None:
    """Make those again that are missing or damaged."""
    known = store.execute(
        "SELECT tasks.task_id, arg_max(sha256, artifacts.run) FROM history.tasks JOIN history.artifacts "
        f"ON path = '{RECORDS}/' || tasks.task_id || '.json' GROUP BY ALL"
    )
    for task_id, sha256 in known.fetchall():
        path = root / RECORDS / f"{task_id}.json"
        if not (path.exists() and file_sha256(path) == sha256):
            stored_record(store, task_id).write(root)


def unrecorded_files(store: Connection, results: Path) -> Iterator[tuple[str, str, str]]:
    """Path, SHA-256 and stage. A run that has stopped, or is going on, has only its records to speak for it."""
    recorded = set(column(store, "SELECT task_id FROM history.tasks"))
    for path in (results / RECORDS).glob("*.json"):
        if path.stem not in recorded and is_inside(path, results):
            try:
                task = TaskRecord.read(path)
            except (ChirpcheckError, OSError):
                continue
            yield str(RECORDS / f"{task.task_id}.json"), file_sha256(path), "record"
            yield from ((file.path, file.sha256, task.stage) for file in task.outputs)
