"""The plan's settings as flat rows, each with the first stage that it can affect."""

import json
from collections.abc import Iterator
from typing import Any

from chirpcheck.store.database.connection import Row

STAGES = ("plan", "inject", "recover", "residual", "summarise", "report")

# The first prefix that fits a key decides.
STAGE_OF_PREFIX = {
    "campaign.name": "report",
    "campaign.tolerance": "summarise",
    "campaign.claim": "summarise",
    "campaign.": "plan",
    "levels": "plan",
    "inject.parameters": "plan",
    "inject.min_optimal_snr": "plan",
    "recover.psd.estimate": "inject",
    "recover.psd.segments": "inject",
    "inject.": "inject",
    "detectors.": "inject",
    "segment.": "inject",
    "overlapping": "inject",
    "cosmology": "plan",
    "unmodelled": "summarise",
    "prior_bounds.": "summarise",
    "truths_follow_prior": "summarise",
    "declared.": "summarise",
    "paired": "summarise",
    "withheld": "summarise",
    "notes": "report",
    "": "recover",
}
# Every arm holds these resolved, so the campaign's own copy would only repeat them.
IN_EVERY_ARM = ("control", "factors", "detectors", "segment", "cosmology")
RESTATED = ("declared.", "prior_bounds.", "notes")
"""Keys that follow from the other settings and the source."""


def setting_rows(plan: Row) -> Iterator[Row]:
    campaign = {key: value for key, value in plan["campaign"].items() if key not in IN_EVERY_ARM}
    # Listed points are in `truths`, and there may be thousands.
    if (campaign.get("injections") or {}).get("points"):
        campaign["injections"] = campaign["injections"] | {"points": len(campaign["injections"]["points"])}
    yield from _rows(None, {"campaign": campaign, "declared": plan["declared"]})
    for arm in plan["arms"]:
        own = {key: value for key, value in arm.items() if key not in ("name", "analysis", "cpu_seconds")}
        yield from _rows(arm["name"], arm["analysis"] | own)


def _rows(arm: str | None, settings: Row) -> Iterator[Row]:
    for key, value in flatten(settings):
        text = value if value is None or isinstance(value, str) else json.dumps(value)
        yield {"arm": arm, "stage": stage_of(key), "key": key, "value": text}


def stage_of(key: str) -> str:
    return next(stage for prefix, stage in STAGE_OF_PREFIX.items() if key.startswith(prefix))


def flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values. A list of plain values stays whole."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from flatten(item, f"{key}.{name}" if key else str(name))
    else:
        yield key, value
