"""A campaign with `until` doubles the arms that are still open, so the number of its looks is known beforehand."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from chirpcheck.campaign.model import Campaign, Injections
from chirpcheck.hashing import content_key


def schedule(start: int, most: int) -> tuple[int, ...]:
    return (start, *schedule(min(2 * start, most), most)) if start < most else (start,)


def injections_in_grid(injections: Injections) -> int:
    return math.prod(map(len, injections.grid.values()))


@dataclass(frozen=True)
class Growth:
    of: str
    """`injections` or `repeats`."""
    schedule: tuple[int, ...]
    """The size at each look."""
    reached: Mapping[str, int]
    """By arm. One that is not here has the first size."""
    campaign: str = ""
    """Equal at every look of one campaign."""

    @classmethod
    def of_campaign(cls, campaign: Campaign) -> Self | None:
        if campaign.until is None or campaign.injections is None:
            return None
        drawn = campaign.injections.from_prior
        sizes = schedule(drawn or campaign.repeats, campaign.until.most)
        key = content_key(campaign.model_dump(mode="json", exclude={"until": {"reached"}}))
        return cls("injections" if drawn else "repeats", sizes, campaign.until.reached, key)

    def size(self, arm: str) -> int:
        return min(max(self.reached.get(arm, 0), self.schedule[0]), self.schedule[-1])

    @property
    def largest(self) -> int:
        return max(map(self.size, self.reached), default=self.schedule[0])

    def state(self, arms: Collection[str], needing: Collection[str]) -> dict[str, Any]:
        """For the summary, from which the next PLAN goes on."""
        sizes, larger = {arm: self.size(arm) for arm in arms}, [size for size in self.schedule if size > self.largest]
        grown = sizes | dict.fromkeys(needing, larger[0]) if larger and needing else None
        progress = {"look": len(self.schedule) - len(larger), "looks": len(self.schedule), "of": self.of}
        return progress | {"sizes": sizes, "next": grown, "campaign": self.campaign}


def at_size(campaign: Campaign, size: int | None = None) -> Campaign:
    """A campaign that does not grow, in which every arm has this size. By default that of the largest."""
    if (growth := Growth.of_campaign(campaign)) is None or campaign.injections is None:
        return campaign
    size = size or growth.largest
    if growth.of == "repeats":
        return campaign.model_copy(update={"until": None, "repeats": size})
    injections = campaign.injections.model_copy(update={"from_prior": size})
    return campaign.model_copy(update={"until": None, "injections": injections})
