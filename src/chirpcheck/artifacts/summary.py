"""summary.json, and conclusions.json: the same without the fingerprint, which can take gigabytes to parse."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from chirpcheck.artifacts.paths import CONCLUSIONS, SUMMARY
from chirpcheck.errors import InputError


class Counts(BaseModel):
    n: int
    failed: int


class Conclusions(BaseModel):
    """The keys that tell a campaign's summary from another program's file of that name."""

    format: int
    name: str
    verdict: str
    counts: Counts
    arms: list[dict[str, Any]]
    diagnoses: list[dict[str, Any]]
    verdicts: list[dict[str, Any]]
    headline: Any


def write_summary(root: Path, summary: dict[str, Any]) -> None:
    """A function in `summary` stands for its result."""
    conclusions = {key: value for key, value in summary.items() if key != "fingerprint"}
    for name, content in ((CONCLUSIONS, conclusions), (SUMMARY, summary)):
        with (root / name).open("w", encoding="utf-8") as stream:
            json.dump(content, stream, indent=1, ensure_ascii=False, default=lambda make: make())
            stream.write("\n")


def read_summary(outdir: Path, *, whole: bool = False) -> dict[str, Any]:
    """Without the fingerprint, unless `whole`. A folder of store format 1 has summary.json alone."""
    has_both = (outdir / SUMMARY).exists() and (outdir / CONCLUSIONS).exists()
    path = outdir / (CONCLUSIONS if has_both and not whole else SUMMARY)
    try:
        summary = json.loads(path.read_bytes())
        Conclusions.model_validate(summary)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}", "Give the folder of a finished run.") from None
    except ValidationError:
        raise InputError(f"{path} is not from chirpcheck", "Give the --outdir of a finished run.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not from chirpcheck ({error})", "Run the campaign again.") from None
    return {key: value for key, value in summary.items() if whole or key != "fingerprint"}


def failures(conclusions: dict[str, Any]) -> str:
    """Empty if every recovery finished."""
    counts = conclusions["counts"]
    return f"{counts['failed']} of {counts['n']} recoveries failed; the report lists them" if counts["failed"] else ""
