"""How an arm makes its data."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from chirpcheck.campaign.settings import DetectorName, File, Settings, Waveform, expand_word


class Glitch(Settings):
    kind: Literal["blip", "sine_gaussian", "scattered_light"]
    detector: DetectorName
    snr: PositiveFloat
    offset: float | None = None
    """Seconds after the trigger."""
    rate: PositiveFloat | None = None
    """Glitches a second at random times, in place of `offset`."""


class Line(Settings):
    frequency: PositiveFloat
    snr: PositiveFloat
    detector: DetectorName | None = None
    """By default every detector."""


class Noise(Settings):
    kind: Literal["gaussian", "zero", "real"] = "gaussian"
    drift: float = Field(0.0, gt=-1)
    """Fraction by which the noise power at the event exceeds the PSD's."""
    lines: tuple[Line, ...] = ()
    glitch: Glitch | None = None
    strain: dict[DetectorName, tuple[File, ...]] | None = None
    """Recorded strain to inject into, for `kind: real`."""

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: Any) -> Any:
        return expand_word(value, "kind")


class CalibrationError(Settings):
    kind: Literal["nominal", "fixed", "drawn"] = "fixed"
    amplitude: PositiveFloat = 1.0
    """The recorded signal is amplitude * exp(i phase) times the true one."""
    phase: float = 0.0
    nodes: int = Field(5, ge=4, le=20)
    """Spline nodes of a drawn error."""
    envelope: dict[DetectorName, File] = Field(default_factory=dict)
    """Envelopes to draw from, in place of the detectors' own."""

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: Any) -> Any:
        return expand_word(value, "kind")


class Inject(Settings):
    waveform: Waveform | None = None
    noise: Noise = Noise()
    calibration: CalibrationError = CalibrationError(kind="nominal")
    parameters: dict[str, float] = Field(default_factory=dict)
    """Values that replace those of every injection."""
    min_optimal_snr: NonNegativeFloat = 0.0
    """Selection on the truth: quieter injections are not recovered."""
