"""What each task and each run writes down about itself. Clock times and hosts live here, never in artifacts.

Results folders keep these files for good, so a field may be added, with a default, but never renamed or removed.
"""

from pathlib import Path
from typing import Literal, Self
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from chirpcheck.artifacts.atomic import written_atomically
from chirpcheck.errors import ChirpcheckError
from chirpcheck.hashing import file_sha256

RECORDS = Path("records")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class FileDigest(Record):
    path: str
    """Relative to the results folder."""
    sha256: str
    bytes: int

    @classmethod
    def of(cls, root: Path, path: Path) -> Self:
        """Hash `path`, which is relative to `root`."""
        return cls(path=path.as_posix(), sha256=file_sha256(root / path), bytes=(root / path).stat().st_size)


class JobRecord(Record):
    """One artifact's making, or the whole work of a stage that handles the campaign at once."""

    key: str
    status: Literal["done", "failed", "skipped"]
    """`skipped`: the outputs were there already."""
    error: str | None = None
    cpu_seconds: float = 0.0
    seeds: dict[str, int] = Field(default_factory=dict)
    inputs: tuple[FileDigest, ...] = ()
    outputs: tuple[FileDigest, ...] = ()


class TaskRecord(Record):
    """One attempt at one Nextflow task."""

    task_id: str = Field(default_factory=lambda: uuid4().hex)
    stage: str
    """plan, inject, recover, residual, summarise or report."""
    command: str
    attempt: int = 1
    host: str
    cpu_model: str
    cpu_features: str = ""
    """The vector instructions in use, which can change the last bits of a result."""
    started: AwareDatetime
    finished: AwareDatetime
    cpu_seconds: float
    """Of the whole task, with its start-up."""
    peak_memory_bytes: int
    jobs: tuple[JobRecord, ...]

    @property
    def outputs(self) -> list[FileDigest]:
        return [file for job in self.jobs for file in job.outputs]

    def write(self, root: Path) -> Path:
        path = root / RECORDS / f"{self.task_id}.json"
        with written_atomically(path) as partial:
            partial.write_text(self.model_dump_json(), encoding="utf-8")
        return path

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise ChirpcheckError(
                f"{RECORDS / path.name} is damaged ({error.errors()[0]['msg']})",
                "Run the campaign again, which makes it again from the store.",
            ) from None


class RunInfo(Record):
    """The facts of a run that only Nextflow knows. No field holds the environment."""

    name: str
    """Nextflow's name for the run."""
    session_id: str
    started: AwareDatetime
    command: str
    profile: str
    container_engine: str | None = None
    """None where tasks ran natively."""
    image: str | None = None
    image_sha256: str | None = None
    commit: str | None = None
    """The git commit of the source, where it is known."""
    nextflow_version: str
    java_version: str | None = None
    apptainer_version: str | None = None
