"""RECORD: add this run to the store."""

from datetime import UTC, datetime
from pathlib import Path

from chirpcheck.artifacts.paths import CAMPAIGN
from chirpcheck.artifacts.record import FileDigest, JobRecord, RunInfo, TaskRecord
from chirpcheck.hashing import content_key
from chirpcheck.runtime.task import task_record
from chirpcheck.runtime.usage import cpu_seconds
from chirpcheck.store.database.connection import Row
from chirpcheck.store.database.files import KEYED, SOURCE, recordable_files
from chirpcheck.store.database.load import add_run, utc
from chirpcheck.store.database.redact import redact_addresses, redact_command
from chirpcheck.store.database.seal import is_sealed
from chirpcheck.store.database.writing import draft_store


def run(root: Path, run_info: Path, previous_store: Path | None) -> None:
    """Write `root`/provenance.duckdb: all that `previous_store` holds, and this run."""
    task = _own_task(root)
    facts = _facts(RunInfo.model_validate_json(run_info.read_bytes())) | {
        "recorded": utc(task.finished),
        "source_digest": _source_digest(task),
        "campaign_yaml": (root / CAMPAIGN).read_text(encoding="utf-8"),
        "earlier_store_edited": previous_store is not None and not is_sealed(previous_store),
    }
    with draft_store(previous_store, publish_to=root) as draft:
        add_run(draft, root, facts, task)


def _own_task(root: Path) -> TaskRecord:
    """A store cannot list itself, so this record has no output, and its figures end where the loading begins."""
    started = datetime.now(UTC)
    handed = [FileDigest.of(root, path) for path in recordable_files(root, but=KEYED)]
    return task_record("record", started, [JobRecord(key="record", status="done", inputs=tuple(handed))], cpu_seconds())


def _facts(info: RunInfo) -> Row:
    return info.model_dump() | {
        "started": utc(info.started),
        "command": redact_command(info.command),
        "image": info.image and redact_addresses(info.image),
    }


def _source_digest(task: TaskRecord) -> str:
    return content_key({file.path: file.sha256 for file in task.jobs[0].inputs if file.path.startswith(f"{SOURCE}/")})
