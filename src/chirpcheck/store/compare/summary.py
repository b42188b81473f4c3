"""What `diff` and `verify` read of summary.json. Saved summaries must stay readable, so these names never change."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, ValidationError, field_validator

from chirpcheck.errors import InputError

FORMAT = 1
IDENTIFIERS = ("name", "seed", "lock_digest", "source_digests")
"""Keys of summary.json that say which run it is, and hold no result."""


class Marginal(BaseModel, frozen=True):
    mean: float | None = None
    sd: NonNegativeFloat | None = None
    median: float | None = None
    lower90: float | None = None
    upper90: float | None = None
    resultant: float | None = None
    """For an angle, the length of the mean of its unit vectors."""


class Recovery(BaseModel, frozen=True):
    arm: str
    injection: int
    repeat: int
    truth: dict[str, float] | None = None
    seeds: dict[str, int] = {}
    status: str
    ess: NonNegativeFloat | None = None
    optimal_snr: float | None = None
    log_bayes_factor: float | None = None
    log_bayes_factor_error: float | None = None
    hashes: dict[str, str] = {}
    """SHA-256 of the data, the psd and the posterior."""
    estimates: dict[str, Marginal] = {}

    @property
    def name(self) -> str:
        return f"{self.arm}/{self.injection}/{self.repeat}"


class Fingerprint(BaseModel, frozen=True):
    format: int
    sample: int | None = None
    settings: dict[str, dict[str, str | None]] = {}
    """By arm; the campaign's own are under the empty name."""
    sources: dict[str, dict[str, str]] = {}
    lock: str = ""
    versions: dict[str, str] = {}
    periods: dict[str, PositiveFloat] = {}
    recoveries: tuple[Recovery, ...]

    @field_validator("format")
    @classmethod
    def _is_known(cls, written: int) -> int:
        if written > FORMAT:
            raise ValueError(f"it is {written}, so a newer release wrote this file: upgrade chirpcheck")
        return written


class Summary(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    fingerprint: Fingerprint

    @property
    def conclusions(self) -> dict[str, Any]:
        """All that SUMMARISE concluded from the recoveries."""
        return {key: value for key, value in (self.model_extra or {}).items() if key not in IDENTIFIERS}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f"{part}: " for part in first["loc"])
            raise InputError(f"Cannot read {path} as a campaign's summary.json ({where}{first['msg']}).") from None
