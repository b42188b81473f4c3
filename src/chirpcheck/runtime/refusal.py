"""An error that is an answer, not a failed task: Nextflow would bury its message under the task's details."""

import json
from pathlib import Path

from chirpcheck.errors import ChirpcheckError, InputError

REFUSAL = Path("refusal.json")
FIELDS = ("reason", "fix", "place", "setting")


def write_refusal(error: ChirpcheckError) -> None:
    """The fields are for `chirpcheck run`, and the message for plain Nextflow."""
    REFUSAL.write_text(json.dumps({name: getattr(error, name) for name in FIELDS} | {"message": str(error)}))


def read_refusal(path: Path) -> InputError | None:
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    try:
        fields = json.loads(text)
    except ValueError:  # the recorded source of a folder of format 1, which `rerun` starts, gives a sentence
        return InputError(text) if text else None
    return InputError(*(fields.get(name, "") for name in FIELDS))
