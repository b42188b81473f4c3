"""The reported figures, worked out again from the posterior samples by SQL."""

from collections.abc import Iterator, Set

from chirpcheck.store.database.connection import Connection, column, run_script
from chirpcheck.store.database.quoting import file_literal
from chirpcheck.store.folder.runs import Run
from chirpcheck.store.verify.integrity import Finding

FILES_AT_ONCE = 100


def recompute(store: Connection, run: Run, damaged: Set[str]) -> Iterator[Finding]:
    """A damaged posterior is not read: it has its own finding."""
    paths = column(
        store,
        "SELECT DISTINCT posterior_path FROM units SEMI JOIN estimates USING (arm, injection, repeat) "
        "WHERE posterior_path IN (SELECT path FROM artifacts) ORDER BY 1",
    )
    files = [file_literal(run.locate(path)) for path in paths if path not in damaged]
    for start in range(0, len(files), FILES_AT_ONCE):
        run_script(
            store, "checks/estimates.sql", posterior_files=f"[{', '.join(files[start : start + FILES_AT_ONCE])}]"
        )
        yield from _findings(store)
    for script in ("checks/figures.sql", "checks/verdicts.sql"):
        run_script(store, script)
        yield from _findings(store)


def _findings(store: Connection) -> list[Finding]:
    return [
        Finding("stale", address, f"`{figure}` does not follow from {source}")
        for address, figure, source in store.fetchall()
    ]
