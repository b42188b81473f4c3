"""RECORD: add this run to the store, and say how the last run makes way for it."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from chirpcheck.artifacts.paths import CAMPAIGN
from chirpcheck.artifacts.record import RECORDS, FileDigest, JobRecord, RunInfo, TaskRecord
from chirpcheck.artifacts.redact import redact_addresses, redact_command
from chirpcheck.hashing import content_key, file_sha256
from chirpcheck.runtime.task import task_record
from chirpcheck.runtime.usage import cpu_seconds
from chirpcheck.store.database.connection import Connection, Row, column
from chirpcheck.store.database.files import KEYED, SOURCE, STORE, altered_path, files_in, is_shared
from chirpcheck.store.database.load import add_run, utc
from chirpcheck.store.database.seal import is_sealed
from chirpcheck.store.database.writing import draft_store
from chirpcheck.store.folder.handover import Handover, Step, hand_over
from chirpcheck.store.folder.records import restore_records


def run(root: Path, earlier: Path, target: Path) -> list[Step]:
    """Write `target`/provenance.duckdb: all that the store in `earlier` holds, and the run in `root`.

    `earlier` also holds run.json, a `RunInfo`; found.json, the digests of the files that could be in the way; and
    present.txt, the names of the artifacts in the results folder.
    """
    previous = earlier / STORE if (earlier / STORE).exists() else None
    was_edited = previous is not None and not is_sealed(previous)
    with draft_store(previous, publish_to=target, readable=root.glob("tables/*.parquet")) as draft:
        restore_records(draft.connection, root)
        task = _own_task(root)
        handover = _handover(draft.connection, root, earlier, task)
        facts = _facts(RunInfo.model_validate_json((earlier / "run.json").read_bytes())) | {
            "recorded": utc(task.finished),
            "source_digest": _source_digest(task),
            "campaign_yaml": (root / CAMPAIGN).read_text(encoding="utf-8"),
            "earlier_store_edited": was_edited,
        }
        add_run(draft, root, handover.run, facts, task, (earlier / "present.txt").read_text(encoding="utf-8").split())
    if was_edited:
        return [("copy", STORE, altered_path(STORE, file_sha256(earlier / STORE))), *handover.steps]
    return handover.steps


def _own_task(root: Path) -> TaskRecord:
    """A store cannot list itself, so this record has no output, and its figures end where the loading begins."""
    started = datetime.now(UTC)
    parts = [entry.name for entry in root.iterdir() if entry.name not in KEYED]
    handed = [FileDigest.of(root, path) for path in files_in(root, parts)]
    return task_record("record", started, [JobRecord(key="record", status="done", inputs=tuple(handed))], cpu_seconds())


def _handover(store: Connection, root: Path, earlier: Path, task: TaskRecord) -> Handover:
    found = TypeAdapter(dict[str, str]).validate_json((earlier / "found.json").read_bytes())
    [last_run] = column(store, "SELECT coalesce(max(run), 0) FROM history.runs")
    listed = store.execute(f"SELECT path, sha256 FROM history.artifacts WHERE run = {last_run}").fetchall()
    outputs = (file for path in (root / RECORDS).glob("*.json") for file in TaskRecord.read(path).outputs)
    return hand_over(
        found,
        new={file.path: file.sha256 for file in task.jobs[0].inputs},
        last_run=last_run,
        last={path: sha256 for path, sha256 in listed if not is_shared(path)},
        made={(file.path, file.sha256) for file in outputs if file.path in found},
    )


def _facts(info: RunInfo) -> Row:
    return info.model_dump() | {
        "started": utc(info.started),
        "command": redact_command(info.command),
        "image": info.image and redact_addresses(info.image),
    }


def _source_digest(task: TaskRecord) -> str:
    return content_key({file.path: file.sha256 for file in task.jobs[0].inputs if file.path.startswith(f"{SOURCE}/")})
