"""The files of a results folder."""

import os
from pathlib import Path

from chirpcheck.artifacts.paths import INPUTS

SOURCE = INPUTS / "source"
SUMMARY = "summary.json"


def files_in(root: Path, part: Path) -> list[Path]:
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
