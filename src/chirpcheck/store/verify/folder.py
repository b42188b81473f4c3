"""Is a results folder still what its runs made, and do its summaries follow from its posteriors?"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chirpcheck.errors import ChirpcheckError
from chirpcheck.store.database.connection import STORE, Connection, DamagedStoreError, column, find_store, open_store
from chirpcheck.store.database.files import SUMMARY
from chirpcheck.store.database.seal import is_sealed
from chirpcheck.store.verify.integrity import Finding, check_files, check_other_files
from chirpcheck.store.verify.recompute import recompute


@dataclass(frozen=True)
class Verification:
    files: int
    findings: tuple[Finding, ...]


def verify_folder(folder: Path) -> Verification:
    store_path = find_store(folder)
    folder, files = store_path.parent, 0
    findings = []
    try:
        with open_store(store_path) as store:
            [files] = column(store, "SELECT count(*) + 1 FROM artifacts")
            damage = list(check_files(store, folder))
            findings = [*damage, *check_other_files(store, folder), *_stale(store, damage)]
            findings += recompute(store, folder, {finding.path for finding in damage})
    except DamagedStoreError as error:
        return Verification(files, (Finding("changed", STORE, str(error)), *findings))
    if not is_sealed(store_path):
        findings.insert(0, Finding("changed", STORE, "its bytes are not those that chirpcheck wrote"))
    return Verification(files, tuple(findings))


def _stale(store: Connection, damage: list[Finding]) -> Iterator[Finding]:
    """Summaries that were made from other bytes than the folder now holds."""
    remade = store.execute(
        """
        SELECT made.path, source.path FROM artifacts AS made
        JOIN history.job_files AS used USING (task_id, job)
        JOIN artifacts AS source ON source.path = used.path
        WHERE direction = 'input' AND source.sha256 <> used.sha256
            AND source.stage IN ('inject', 'recover', 'residual')
            AND (made.stage <> 'summarise' OR made.path = 'summary.json')
        ORDER BY ALL
        """
    ).fetchall()
    for path, source in remade:
        yield Finding("stale", path, f"it was made from other bytes of {source}; delete it and run again")
    sources = [
        finding.path for finding in damage if finding.problem == "changed" and finding.stage in ("recover", "residual")
    ]
    if sources:
        more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        yield Finding("stale", SUMMARY, f"it, tables/ and the report no longer follow from {sources[0]}{more}")


def require_intact(folder: Path, condition: str = "true") -> None:
    """Refuse to build on artifacts that have been altered. `condition` is SQL that picks them."""
    with open_store(folder) as store:
        for finding in check_files(store, find_store(folder).parent, condition):
            raise ChirpcheckError(
                f"{folder / finding.path} is {finding.problem} ({finding.detail})",
                "Restore it; `chirpcheck verify` lists all the damage.",
            )


def require_intact_inputs(folder: Path) -> None:
    require_intact(folder, "prefix(path, 'inputs/')")
