"""What went into each recovery and what came out, so that a saved summary.json can explain a difference."""

import json
from pathlib import Path

from chirpcheck.artifacts.paths import PLAN, data_path, measurement_path, posterior_path, psd_path
from chirpcheck.artifacts.record import RECORDS, TaskRecord
from chirpcheck.physics.parameters import PERIODS
from chirpcheck.store.compare.summary import FORMAT, Recovery
from chirpcheck.store.database.connection import Row
from chirpcheck.store.database.settings import RESTATED, setting_rows
from chirpcheck.store.database.versions import installed_versions


def fingerprint(root: Path) -> Row:
    """The content of `summary.Fingerprint`, from the plan, the measurements and the records."""
    plan = json.loads((root / PLAN).read_bytes())
    settings: dict[str, dict[str, str | None]] = {}
    for row in setting_rows(plan):
        if not row["key"].startswith(RESTATED):
            settings.setdefault(row["arm"] or "", {})[row["key"]] = row["value"]
    digests = _digests(root)
    return {
        "format": FORMAT,
        "sample": plan["sample"],
        "settings": settings,
        "sources": plan["source_files"],
        "lock": plan["lock_digest"],
        "versions": {entry["name"]: _version(entry) for entry in installed_versions()},
        "periods": PERIODS,
        "recoveries": [_recovery(root, unit, digests) for unit in plan["units"]],
    }


def _version(entry: Row) -> str:
    return f"{entry['version']} {entry['build']}" if entry["build"] else str(entry["version"])


def _digests(root: Path) -> dict[str, str]:
    """Of each file as the last job that read it found it."""
    tasks = (TaskRecord.read(path) for path in (root / RECORDS).glob("*.json"))
    reads = sorted(
        (task.finished, file.path, file.sha256)
        for task in tasks
        if task.stage in ("recover", "residual")
        for job in task.jobs
        for file in job.inputs
    )
    return {path: sha256 for _, path, sha256 in reads}


def _recovery(root: Path, unit: Row, digests: dict[str, str]) -> Row:
    seeds = {" ".join(filter(None, (seed["detector"], seed["purpose"]))): seed["seed"] for seed in unit["seeds"]}
    facts = unit | {"seeds": seeds, "status": "failed" if unit["selected"] else "not_selected"}
    path = root / measurement_path(unit["measurement_key"])
    if unit["selected"] and path.exists():
        measurement = json.loads(path.read_bytes())
        facts |= measurement | measurement["diagnostics"]
        paths = {
            "data": data_path(unit["data_key"]),
            "psd": psd_path(unit["psd_key"]),
            "posterior": posterior_path(unit["posterior_key"]),
        }
        facts["hashes"] = {name: digests[str(path)] for name, path in paths.items() if str(path) in digests}
    # Through JSON, which turns NaN into null.
    return dict(json.loads(Recovery.model_validate(facts).model_dump_json(exclude_none=True)))
