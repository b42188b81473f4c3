"""Putting a finished store into a results folder."""

import os
import shutil
from pathlib import Path

from chirpcheck.artifacts.atomic import written_atomically
from chirpcheck.store.database.connection import STORE


def publish(store: Path, folder: Path) -> Path:
    """Copy, then rename: a kill leaves the earlier store whole, and whoever has it open goes on reading it."""
    with written_atomically(folder / STORE) as partial:
        shutil.copyfile(store, partial)
        with partial.open("rb") as stream:
            os.fsync(stream.fileno())
    return folder / STORE
