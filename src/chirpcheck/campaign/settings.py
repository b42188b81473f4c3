"""The settings that injection and recovery share: detectors, priors and calibration splines."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from chirpcheck.physics.detectors import DETECTORS
from chirpcheck.physics.settings import SiteSettings
from chirpcheck.settings import File, Settings, expand_word

Keys = tuple[str | int, ...]
"""The place of a value in the campaign file."""


def _is_plain(name: str) -> str:
    """It becomes a part of columns' and parameters' names."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,11}", name) or name.lower() in ("frequency", "network", "all"):
        raise ValueError("name a detector with up to 12 letters and digits, such as H1")
    return name


DetectorName = Annotated[str, AfterValidator(_is_plain)]


class Detector(SiteSettings):
    psd: File | None = None
    """Power spectral density, 1/Hz: a file, or the name of a curve that bilby or PyCBC ships."""
    asd: File | None = None
    """Amplitude spectral density, 1/sqrt(Hz), in place of `psd`."""
    column: PositiveInt | None = None
    """The curve's column, counted from 1, where the file has several and its header does not say."""
    envelope: File | None = None
    """Calibration envelope, in the seven columns of the LIGO and Virgo releases."""
    envelope_corrects: Literal["data", "template"] | None = None
    """What the envelope multiplies. By default the data, but for Virgo the template."""
    channel: str | None = None
    """The strain channel, where a frame file has several."""

    @model_validator(mode="after")
    def _has_one_curve(self) -> Self:
        if (self.psd is None) == (self.asd is None):
            raise ValueError("give either psd or asd")
        return self


class Prior(Settings):
    file: File | None = None
    """A bilby prior file."""
    changes: dict[str, str | float] = Field(default_factory=dict)
    """Single parameters, written as in a prior file. They replace the file's."""
    reference_frame: tuple[DetectorName, DetectorName] | None = None
    """The detectors whose baseline `zenith` and `azimuth` refer to, as in bilby."""
    parameters: dict[str, float] = Field(default_factory=dict)
    """The defaults of the campaign's own parameters. Loading fills this in."""

    @model_validator(mode="before")
    @classmethod
    def _from_file_or_parameters(cls, value: Any) -> Any:
        value = expand_word(value, "file")
        if not isinstance(value, dict) or "changes" in value:
            return value
        changes = {name: prior for name, prior in value.items() if name not in cls.model_fields}
        return {name: value[name] for name in cls.model_fields if name in value} | (
            {"changes": changes} if changes else {}
        )

    @model_validator(mode="after")
    def _has_a_baseline(self) -> Self:
        if self.reference_frame and len(set(self.reference_frame)) == 1:
            raise ValueError("reference_frame needs two different detectors")
        if unknown := [name for name in self.reference_frame or () if name not in DETECTORS]:
            raise ValueError(f"reference_frame takes known detectors, and {unknown[0]} is none; use H1, L1 or the like")
        return self

    def under(self, change: "Prior") -> "Prior":
        """A prior with a file of its own starts afresh. Any other adds its changes to these."""
        if change.file:
            return change
        frame = change.reference_frame or self.reference_frame
        return self.model_copy(update={"changes": self.changes | change.changes, "reference_frame": frame})


class CalibrationSpline(Settings):
    nodes: int = Field(default=5, ge=4, le=20)
    envelope: dict[DetectorName, File] = Field(default_factory=dict)
    """Envelopes for the nodes' distribution, in place of the detectors' own."""

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: Any) -> Any:
        return expand_word(value, "kind")
