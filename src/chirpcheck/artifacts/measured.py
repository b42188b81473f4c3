"""A campaign's measurements. SUMMARISE is handed them as one archive, which spares two files for each unit."""

import hashlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from chirpcheck.artifacts.paths import measurement_path
from chirpcheck.artifacts.record import FileDigest

ARCHIVE = "measurements.zip"


class Measured:
    """In the archive where `root` has one, and otherwise as a results folder holds them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.archive = zipfile.ZipFile(root / ARCHIVE) if (root / ARCHIVE).exists() else None

    def __contains__(self, key: str) -> bool:
        path = measurement_path(key)
        return str(path) in self.archive.NameToInfo if self.archive else (self.root / path).exists()

    def __getitem__(self, key: str) -> bytes:
        path = measurement_path(key)
        return self.archive.read(str(path)) if self.archive else (self.root / path).read_bytes()


def archived_digests(root: Path) -> Iterator[FileDigest]:
    with zipfile.ZipFile(root / ARCHIVE) as archive:
        for name in sorted(archive.namelist()):
            content = archive.read(name)
            yield FileDigest(path=name, sha256=hashlib.sha256(content).hexdigest(), bytes=len(content))
