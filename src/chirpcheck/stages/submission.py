"""What modules/submission.nf hands to PLAN, and how PLAN says no."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from chirpcheck.errors import InputError


class Submission(BaseModel):
    campaign: Path
    located: dict[str, Path]
    """The copy of each file that the campaign names, under its name as written."""
    originals: dict[Path, str]
    """The user's name for each copy."""
    existing: set[str]
    batch_size: int | None
    workers: int
    sample: int | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Its paths are relative to the task's folder."""
        return cls.model_validate_json((folder / "submission.json").read_bytes())


@contextmanager
def refusals_written(path: Path, asked: Submission) -> Iterator[None]:
    """Bad input is an answer, not a failed task: Nextflow would bury the message under the task's details."""
    try:
        yield
    except InputError as error:
        message = str(error)
        for copy, original in asked.originals.items():
            message = message.replace(str(copy.resolve()), str(copy)).replace(str(copy), original)
        path.write_text(message, encoding="utf-8")
