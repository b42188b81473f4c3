"""The campaign file."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from chirpcheck.campaign.inject import Inject
from chirpcheck.campaign.recover import Recover
from chirpcheck.campaign.settings import Detector, DetectorName, File, Prior, Segment, Settings


class Injections(Settings):
    from_prior: PositiveInt | None = None
    """Draw this many from `prior`."""
    prior: Prior | None = None
    """What `from_prior` draws from, for every arm. By default the control's recovery prior."""
    table: File | None = None
    first: PositiveInt | None = None
    """Use only the first rows of the table."""
    drawn_from_prior: bool = False
    """The table's rows are draws from the control's recovery prior. This claim is checked."""
    points: tuple[dict[str, float], ...] | None = None


class Control(Settings):
    inject: Inject = Inject()
    recover: Recover


class Level(Settings):
    """What one level of a factor changes in the control."""

    inject: Inject = Inject()
    recover: Recover = Recover()
    segment: dict[str, float] = Field(default_factory=dict)


class Tolerance(Settings):
    bias_sigma: PositiveFloat = 0.25
    """The largest acceptable mean error, in posterior standard deviations."""
    coverage: float = Field(0.1, gt=0, lt=1)
    """The largest acceptable gap between an interval's level and its coverage."""
    false_alarm: float = Field(0.05, gt=0, lt=1)
    """The chance that a campaign of exact inference holds any `fail`."""


class Campaign(Settings):
    name: str
    seed: NonNegativeInt
    detectors: dict[DetectorName, Detector] = Field(min_length=1, max_length=4)
    segment: Segment
    cosmology: str = "Planck15"
    injections: Injections | None = None
    event: dict[DetectorName, File] | None = None
    """Recorded strain to analyse, in place of `injections`."""
    repeats: PositiveInt = 1
    """Noise draws for each injection."""
    control: Control
    factors: dict[str, dict[str, Level]] = Field(default_factory=dict)
    design: Literal["one_at_a_time", "crossed"] = "one_at_a_time"
    tolerance: Tolerance = Tolerance()
    claim: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """Parameter ranges over which conclusions are claimed. By default the prior's."""
