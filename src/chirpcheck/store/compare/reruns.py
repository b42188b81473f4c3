"""What `rerun` reads from the original's store, and writes into the new one."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from chirpcheck.hashing import file_sha256
from chirpcheck.store.compare.runs import Comparison
from chirpcheck.store.database.connection import Row, find_store, open_store, rows
from chirpcheck.store.database.files import SUMMARY
from chirpcheck.store.database.load import utc
from chirpcheck.store.database.writing import draft_store

DIVERGENCES_KEPT = 100


def recorded_run(folder: Path) -> Row:
    """The newest row of `runs`."""
    with open_store(folder) as store:
        return rows(store, "FROM runs ORDER BY run DESC LIMIT 1")[0]


def record_rerun(new: Path, original: Path, comparison: Comparison, options: Row) -> None:
    outcome = {
        "run": recorded_run(new)["run"],
        "compared": utc(datetime.now(UTC)),
        "original": original.resolve(),
        "original_summary_sha256": file_sha256(original / SUMMARY),
        "outcome": comparison.outcome,
        "first_stage": comparison.first_stage,
        "options": options,
        "comparison": asdict(replace(comparison, divergences=comparison.divergences[:DIVERGENCES_KEPT])),
    }
    with draft_store(find_store(new), publish_to=new) as draft:
        draft.insert("reruns", [outcome])
