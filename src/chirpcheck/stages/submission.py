"""What modules/support/submission.nf hands to PLAN."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from chirpcheck.errors import InputError


class Submission(BaseModel):
    campaign: Path
    located: dict[str, Path]
    """The copy of each file that the campaign names, under its name as written."""
    originals: dict[Path, str]
    """The user's name for each copy."""
    found: dict[str, str]
    """The SHA-256 of each artifact in the results folder."""
    growth: dict[str, Any] | None
    """What the last run into the folder said of growing the campaign."""
    batch_size: int | None
    workers: int
    sample: int | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Its paths are relative to the task's folder."""
        return cls.model_validate_json((folder / "submission.json").read_bytes())

    def in_users_terms(self, error: InputError) -> InputError:
        """With each copy's path replaced by the name that the user gave."""
        return InputError(*map(self._as_given, (error.reason, error.fix, error.place, error.setting)))

    def _as_given(self, text: str) -> str:
        for copy, original in self.originals.items():
            text = text.replace(str(copy.resolve()), str(copy)).replace(str(copy), original)
        return text
