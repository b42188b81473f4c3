"""The JSON Schemas in schemas/. Run this module to write them again."""

import json

from pydantic import BaseModel

from chirpcheck.artifacts.plan import Plan
from chirpcheck.artifacts.record import RunInfo, TaskRecord
from chirpcheck.campaign.model import Campaign
from chirpcheck.layout import PIPELINE

MODELS: dict[str, type[BaseModel]] = {
    "campaign": Campaign,
    "plan": Plan,
    "task_record": TaskRecord,
    "run_info": RunInfo,
}


def schemas() -> dict[str, str]:
    """Each file's text, by its name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(), indent=2) + "\n"
        for name, model in MODELS.items()
    }


if __name__ == "__main__":
    for file, text in schemas().items():
        (PIPELINE / "schemas" / file).write_text(text, encoding="utf-8")
