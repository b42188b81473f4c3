"""Is a results folder still what its runs made, and do its summaries follow from its posteriors?"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chirpcheck.artifacts.paths import SUMMARY
from chirpcheck.errors import ChirpcheckError
from chirpcheck.store.database.connection import STORE, Connection, DamagedStoreError, column, find_store, open_store
from chirpcheck.store.database.files import named_run
from chirpcheck.store.database.seal import is_sealed
from chirpcheck.store.folder.runs import find_run
from chirpcheck.store.verify.integrity import Finding, check_files, check_others, other_files
from chirpcheck.store.verify.recompute import recompute


@dataclass(frozen=True)
class Verification:
    files: int
    findings: tuple[Finding, ...]


def verify_folder(folder: Path) -> Verification:
    """The whole of a results folder, or the one run that `folder` names."""
    store_path, files, findings = find_store(folder), 0, []
    try:
        run = find_run(folder)
        with open_store(folder) as store:
            [files] = column(store, "SELECT count(*) + 1 FROM artifacts")
            damage = list(check_files(store, run))
            others = other_files(store, run) if named_run(folder)[1] is None else None
            files += sum(file.required for file in others.values()) if others else 0
            findings = [*damage, *(() if others is None else check_others(others, run)), *_stale(store, damage)]
            findings += recompute(store, run, {finding.path for finding in damage})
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
    run = find_run(folder)
    with open_store(folder) as store:
        for finding in check_files(store, run, condition):
            raise ChirpcheckError(
                f"{run.results / finding.path} is {finding.problem} ({finding.detail})",
                "Restore it, or run the campaign again; `chirpcheck verify` lists all the damage.",
            )


def require_sealed(folder: Path) -> None:
    """A store that is written from an altered one would vouch for it."""
    if not is_sealed(store := find_store(folder)):
        raise ChirpcheckError(f"{store} is not as chirpcheck wrote it", "Restore it, or run the campaign again.")


def require_intact_inputs(folder: Path) -> None:
    require_intact(folder, "prefix(path, 'inputs/')")
