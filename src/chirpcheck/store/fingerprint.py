"""What went into a run, in a form small enough for summary.json, so that a saved summary can explain a difference."""

import json
from pathlib import Path

from chirpcheck.artifacts.paths import PLAN
from chirpcheck.store.database import Row
from chirpcheck.store.settings import setting_rows
from chirpcheck.store.versions import installed_versions


def fingerprint(root: Path) -> Row:
    plan = json.loads((root / PLAN).read_bytes())
    settings: dict[str, dict[str, str | None]] = {}
    for row in setting_rows(plan):
        settings.setdefault(row["arm"] or "", {})[row["key"]] = row["value"]
    return {
        "sample": plan["sample"],
        "settings": settings,
        "sources": plan["source_files"],
        "versions": {entry["name"]: _version(entry) for entry in installed_versions()},
        "units": [_unit(unit) for unit in plan["units"]],
    }


def _version(entry: Row) -> str:
    return f"{entry['version']} {entry['build']}" if entry["build"] else str(entry["version"])


def _unit(unit: Row) -> Row:
    seeds = {" ".join(filter(None, (seed["detector"], seed["purpose"]))): seed["seed"] for seed in unit["seeds"]}
    return {key: unit[key] for key in ("arm", "injection", "repeat", "truth")} | {"seeds": seeds}
