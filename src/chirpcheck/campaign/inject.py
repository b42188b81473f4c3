"""How an arm makes its data."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from chirpcheck.campaign.parameters import Parameters
from chirpcheck.campaign.settings import CalibrationSpline, DetectorName
from chirpcheck.physics.settings import Waveform
from chirpcheck.settings import File, Settings, expand_word


class Glitch(Settings):
    kind: Literal["blip", "sine_gaussian", "scattered_light"]
    detector: DetectorName
    snr: PositiveFloat
    offset: float | None = None
    """Seconds after the trigger."""
    rate: float | None = Field(default=None, gt=0, le=10)
    """Glitches a second at random times, in place of `offset`."""
    frequency: PositiveFloat | None = None
    """Central frequency, Hz; for scattered light the top of the arch. By default typical of the kind."""

    @model_validator(mode="after")
    def _has_one_timing(self) -> Self:
        if (self.offset is None) == (self.rate is None):
            raise ValueError("give either offset or rate")
        return self


class Line(Settings):
    frequency: PositiveFloat
    snr: PositiveFloat
    """The line's optimal SNR over one segment."""
    detector: DetectorName | None = None
    """By default every detector."""


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Files = Annotated[tuple[File, ...], BeforeValidator(_one_or_more, json_schema_input_type=str | list[str])]


class Noise(Settings):
    kind: Literal["gaussian", "zero", "real"] = "gaussian"
    drift: float = Field(default=0.0, gt=-1)
    """Fraction by which the noise power at the event exceeds the PSD's."""
    lines: tuple[Line, ...] = ()
    glitch: Glitch | None = None
    strain: dict[DetectorName, Files] | None = None
    """Recorded strain to inject into, for `kind: real`."""
    exclude: tuple[tuple[float, float], ...] | None = None
    """GPS intervals to keep out, besides flagged data and known events. Needed, even if empty, for strain that the
    list of events does not cover."""

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.get("strain"):
            return {"kind": "real"} | value
        return expand_word(value, "kind")


class CalibrationError(CalibrationSpline):
    kind: Literal["nominal", "fixed", "drawn"] = "fixed"
    amplitude: PositiveFloat = 1.0
    """The recorded signal is amplitude * exp(i phase) times the true one."""
    phase: float = 0.0

    @model_validator(mode="after")
    def _uses_what_it_states(self) -> Self:
        if self.kind != "fixed" and (self.amplitude, self.phase) != (1, 0):
            raise ValueError("amplitude and phase describe a fixed error; remove them or write kind: fixed")
        if self.kind != "drawn" and (self.envelope or self.nodes != 5):
            raise ValueError("envelope and nodes describe a drawn error; add kind: drawn")
        return self


class Inject(Settings):
    waveform: Waveform | None = None
    noise: Noise = Noise()
    calibration: CalibrationError = CalibrationError(kind="nominal")
    parameters: Parameters = Field(default_factory=dict)
    """Values that replace those of every injection."""
    overlap: tuple[Parameters, ...] = Field(default=(), max_length=100)
    """Further binaries in the same data, which recovery does not model."""
    min_optimal_snr: NonNegativeFloat = 0.0
    """Selection on the truth: quieter injections are not recovered."""
