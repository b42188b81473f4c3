"""The size of each arm at this look of a campaign with `until`."""

from collections.abc import Iterable, Mapping
from typing import Any

from chirpcheck.artifacts.plan import Unit
from chirpcheck.assess.growth import Growth, at_size, injections_in_grid
from chirpcheck.campaign.arms import arm_settings
from chirpcheck.campaign.load import Loaded
from chirpcheck.campaign.model import Campaign
from chirpcheck.campaign.structure import check_structure


def check_until(loaded: Loaded) -> None:
    until, growth = loaded.campaign.until, Growth.of_campaign(loaded.campaign)
    if until and not growth:
        raise loaded.source.error(["until"], "an event has no injections or repeats to add", "remove until")
    if until and growth and until.most < growth.schedule[0]:
        reason = f"the campaign starts with {growth.schedule[0]:,} {growth.of}"
        raise loaded.source.error(["until", "most"], reason, "give at least that many")
    if until:  # better refused now than at the last look
        largest = at_size(loaded.campaign, until.most)
        check_structure(largest, arm_settings(largest, loaded.source), loaded.source)


def continued(campaign: Campaign, last: Mapping[str, Any] | None) -> Campaign:
    """With the sizes that the folder's last summary asks for, if that was of this campaign."""
    growth = Growth.of_campaign(campaign)
    if not (growth and campaign.until and last and last["campaign"] == growth.campaign):
        return campaign
    reached = {arm: size for arm, size in (last["next"] or last["sizes"]).items() if size > growth.schedule[0]}
    return campaign.model_copy(update={"until": campaign.until.model_copy(update={"reached": reached})})


def reached(units: Iterable[Unit], campaign: Campaign) -> list[Unit]:
    if (growth := Growth.of_campaign(campaign)) is None or campaign.injections is None:
        return list(units)
    if growth.of == "repeats":
        return [unit for unit in units if unit.repeat < growth.size(unit.arm)]
    grid = injections_in_grid(campaign.injections)
    return [unit for unit in units if unit.injection < grid * growth.size(unit.arm)]
