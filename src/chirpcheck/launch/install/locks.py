"""The lock files: an exact version and a SHA-256 for every package, and no download address."""

from pathlib import Path

from pydantic import BaseModel

from chirpcheck.hashing import file_sha256
from chirpcheck.layout import PIPELINE


class Lock(BaseModel, frozen=True):
    """Each table maps a package to the SHA-256 of its file."""

    conda: dict[str, str] = {}
    """Keyed by the file's path in the conda-forge channel."""
    pypi: dict[str, str] = {}
    """Keyed by `name==version`."""
    maven: dict[str, str] = {}
    """Keyed by `group:artifact:version`, in class path order."""

    def __or__(self, other: "Lock") -> "Lock":
        return Lock(conda=self.conda | other.conda, pypi=self.pypi | other.pypi, maven=self.maven | other.maven)


def lock_path(name: str, pipeline: Path = PIPELINE) -> Path:
    return pipeline / "containers" / f"{name}.lock.json"


def read_lock(name: str, pipeline: Path = PIPELINE) -> Lock:
    return Lock.model_validate_json(lock_path(name, pipeline).read_bytes())


def lock_digest(pipeline: Path = PIPELINE) -> str:
    """Identifies the environment that tasks run in."""
    return file_sha256(lock_path("science", pipeline))
