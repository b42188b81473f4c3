"""Overlaying levels on the control, which gives each arm's settings."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from chirpcheck.campaign.explain import explained
from chirpcheck.campaign.inject import Inject, Noise
from chirpcheck.campaign.limits import MAX_ARMS
from chirpcheck.campaign.model import Campaign, Level
from chirpcheck.campaign.recover import ZERO_NOISE_ESS, Analysis, Recover, Sampler
from chirpcheck.campaign.settings import Keys, Prior
from chirpcheck.campaign.source import Source
from chirpcheck.physics.settings import Segment

CONTROL = "control"
MERGED = (Level, Inject, Recover, Noise, Sampler)  # any other setting is replaced whole


@dataclass(frozen=True)
class ArmSettings:
    levels: dict[str, str]
    inject: Inject
    analysis: Analysis

    @property
    def name(self) -> str:
        return "+".join(f"{factor}={level}" for factor, level in self.levels.items()) or CONTROL

    def origin(self, source: Source, *keys: str) -> Keys:
        """Where the file gives this arm's setting, such as ("inject", "waveform")."""
        for factor, level in reversed(self.levels.items()):
            if ("factors", factor, level, *keys) in source.lines:
                return ("factors", factor, level, *keys)
            if keys[:2] == ("inject", "parameters") and ("ladders", factor) in source.lines:
                return ("ladders", factor)
        return keys if keys[0] == "segment" else (CONTROL, *keys)

    def repeats(self, campaign: Campaign) -> int:
        return 1 if self.inject.noise.kind == "zero" else campaign.repeats


def arm_settings(campaign: Campaign, source: Source) -> list[ArmSettings]:
    """The control first, then the other arms in the file's order."""
    return [_arm(campaign, levels, source) for levels in _level_choices(campaign, source)]


def _level_choices(campaign: Campaign, source: Source) -> list[dict[str, str]]:
    factors, crossed = campaign.factors, campaign.design == "crossed"
    sizes = [len(levels) for levels in factors.values()]
    if (math.prod(size + 1 for size in sizes) if crossed else sum(sizes) + 1) > MAX_ARMS:
        raise source.error(
            ["factors"], f"over the limit of {MAX_ARMS:,} arms", "use fewer levels, or split the campaign"
        )
    if not crossed:
        return [{}, *({factor: level} for factor, levels in factors.items() for level in levels)]
    choices = itertools.product(*([None, *levels] for levels in factors.values()))
    return [{factor: level for factor, level in zip(factors, choice, strict=True) if level} for choice in choices]


def _arm(campaign: Campaign, levels: dict[str, str], source: Source) -> ArmSettings:
    _check_agreement(campaign, levels, source)
    whole = Level(inject=campaign.control.inject, recover=campaign.control.recover)
    changes = [campaign.factors[factor][level] for factor, level in levels.items()]
    # A new prior file starts afresh, so it goes first and keeps the other factors' changes.
    for change in sorted(changes, key=lambda level: level.recover.prior.file is None):
        whole = _overlaid(whole, change)
    try:
        segment = Segment.model_validate(campaign.segment.model_dump() | whole.segment)
    except ValidationError as error:
        factor = next(factor for factor in reversed(levels) if campaign.factors[factor][levels[factor]].segment)
        raise explained(error, source, ("factors", factor, levels[factor], "segment")) from None
    analysis = Analysis(
        detectors=dict(sorted(campaign.detectors.items())),
        segment=segment,
        cosmology=campaign.cosmology,
        recover=_with_default_ess(whole),
    )
    return ArmSettings(levels, whole.inject, analysis)


def _with_default_ess(whole: Level) -> Recover:
    sampler = whole.recover.sampler
    if whole.inject.noise.kind != "zero" or "ess" in sampler.model_fields_set:
        return whole.recover
    return whole.recover.model_copy(update={"sampler": sampler.model_copy(update={"ess": ZERO_NOISE_ESS})})


def _overlaid(base: Any, change: Any) -> Any:
    if isinstance(change, Prior):
        return base.under(change)
    if isinstance(change, MERGED):
        fields = change.model_fields_set
        return base.model_copy(update={name: _overlaid_field(name, base, change) for name in fields})
    return change


def _overlaid_field(name: str, base: BaseModel, change: BaseModel) -> Any:
    old, new = getattr(base, name), getattr(change, name)
    if name in ("parameters", "segment"):  # the newest come last, since they win among alternatives
        return {key: value for key, value in old.items() if key not in new} | new
    return _overlaid(old, new)


def _check_agreement(campaign: Campaign, levels: dict[str, str], source: Source) -> None:
    """In a crossed arm no level may undo another, or the arm's name would be untrue."""
    stated: dict[Keys, tuple[str, Any]] = {}
    for factor, level in levels.items():
        for keys, value in _statements(campaign.factors[factor][level], ()):
            other, other_value = stated.setdefault(keys, (f"{factor}={level}", value))
            if other_value != value:
                raise source.error(
                    ("factors", factor, level, *keys),
                    f"{factor}={level} cannot be crossed with {other}, which sets {'.'.join(map(str, keys))} otherwise",
                    "make them levels of one factor",
                )


def _statements(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, (*MERGED, Prior)):
        for name in sorted(value.model_fields_set):
            yield from _statements(getattr(value, name), (*keys, name))
    elif isinstance(value, dict):
        yield from (((*keys, name), item) for name, item in value.items())
    else:
        yield keys, value
