import json

import jsonschema
import pytest
from ruamel.yaml import YAML

from chirpcheck.artifacts.schemas import schemas


def test_the_schemas_are_current(repository):
    written = {path.name: path.read_text() for path in (repository / "schemas").glob("*.json")}
    assert written == schemas(), "run python -m chirpcheck.artifacts.schemas"


def test_the_schema_takes_campaigns_as_people_write_them(repository, shared):
    validator = jsonschema.Draft202012Validator(json.loads(schemas()["campaign.schema.json"]))
    for path in [*(shared / "campaigns").glob("*.yaml"), *(repository / "examples").rglob("*.yaml")]:
        campaign = YAML(typ="safe", pure=True).load(path)
        validator.validate(campaign)
    with pytest.raises(jsonschema.ValidationError):
        validator.validate(campaign | {"sead": 1})
