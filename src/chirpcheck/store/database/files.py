"""The files of a results folder."""

import os
from pathlib import Path

from chirpcheck.artifacts.paths import INPUTS
from chirpcheck.store.database.connection import STORE

SOURCE = INPUTS / "source"
SUMMARY = "summary.json"
CRATE_METADATA = "ro-crate-metadata.json"
KEYED = ("data", "psds", "posteriors", "measurements")
"""The folders whose files are named by their key."""
KEPT_FOR_GOOD = tuple(f"{name}/" for name in (*KEYED, "records"))
UNRECORDED = ("pipeline_info", "exports", CRATE_METADATA, STORE)
"""Nextflow writes its reports after the store, and exports are made later still."""


def recordable_files(root: Path, but: tuple[str, ...] = ()) -> list[Path]:
    """The files that a store should list. Names with a leading dot are working files."""
    parts = [entry.name for entry in root.iterdir() if entry.name not in (*UNRECORDED, *but)]
    return [path for part in sorted(parts) if not part.startswith(".") for path in _files_in(root, Path(part))]


def _files_in(root: Path, part: Path) -> list[Path]:
    """The file `part`, or all files under it, relative to `root`. Links are followed: Nextflow stages by link."""
    if (root / part).is_file():
        return [part]
    found: list[Path] = []
    for folder, subfolders, names in os.walk(root / part, followlinks=True):
        # Python writes these beside any source that it imports.
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        base = Path(folder).relative_to(root)
        found += [base / name for name in names]
    return sorted(found)
