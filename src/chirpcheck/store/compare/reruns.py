"""What `rerun` writes into the new store."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from chirpcheck.artifacts.paths import SUMMARY
from chirpcheck.hashing import file_sha256
from chirpcheck.store.compare.runs import Comparison
from chirpcheck.store.database.connection import Row, find_store
from chirpcheck.store.database.load import utc
from chirpcheck.store.database.writing import draft_store
from chirpcheck.store.folder.runs import find_run, recorded_run

DIVERGENCES_KEPT = 100


def record_rerun(new: Path, original: Path, comparison: Comparison, options: Row) -> None:
    outcome = {
        "run": recorded_run(new)["run"],
        "compared": utc(datetime.now(UTC)),
        "original": original.resolve(),
        "original_summary_sha256": file_sha256(find_run(original).locate(SUMMARY)),
        "outcome": comparison.outcome,
        "first_stage": comparison.first_stage,
        "options": options,
        "comparison": asdict(replace(comparison, divergences=comparison.divergences[:DIVERGENCES_KEPT])),
    }
    with draft_store(find_store(new), publish_to=new) as draft:
        draft.insert("reruns", [outcome])
