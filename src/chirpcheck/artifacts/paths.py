"""Where each artifact lives, relative to the results folder or to a task's folder."""

from pathlib import Path

INPUTS = Path("inputs")
CAMPAIGN = INPUTS / "campaign.yaml"
PLAN = INPUTS / "plan.json"
SUMMARY = "summary.json"
CONCLUSIONS = "conclusions.json"
BATCHES = Path("batches")
KEYED_STAGES = ("inject", "recover", "residual")
"""These run once for each batch, and name their artifacts by key."""


def data_path(key: str) -> Path:
    return Path("data", f"{key}.parquet")


def psd_path(key: str) -> Path:
    return Path("psds", f"{key}.parquet")


def posterior_path(key: str) -> Path:
    return Path("posteriors", f"{key}.parquet")


def measurement_path(key: str) -> Path:
    return Path("measurements", f"{key}.json")


def table_path(root: Path, name: str) -> Path:
    return root / "tables" / f"{name}.parquet"
