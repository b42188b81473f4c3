"""numba's machine code, handed from one task to others that share no disk with it."""

import os
import shutil
from pathlib import Path


def _own_cache() -> Path | None:
    """None where tasks share a cache, and so have nothing to hand on."""
    folder = Path(os.environ["NUMBA_CACHE_DIR"]).parent
    return folder if folder.is_relative_to(Path.cwd()) else None


def hand_on(target: Path) -> None:
    target.mkdir(exist_ok=True)
    (target / "README").write_text("An object store holds no empty folder.\n")
    if cache := _own_cache():
        for folder in cache.glob("numba-*"):
            shutil.copytree(folder, target / folder.name, dirs_exist_ok=True)


def take_over(handed: Path) -> None:
    """Each kind of CPU has its own folder, so a task on another kind compiles for itself."""
    if cache := _own_cache():
        for folder in handed.glob("numba-*"):
            shutil.copytree(folder, cache / folder.name, dirs_exist_ok=True)
