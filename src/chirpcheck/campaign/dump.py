"""Writing a campaign as YAML."""

from io import StringIO

from ruamel.yaml import YAML

from chirpcheck.campaign.model import Campaign


def campaign_yaml(campaign: Campaign) -> str:
    """The campaign with every default written out. Read again, it gives the same arms and units."""
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 120
    text = StringIO()
    yaml.dump(campaign.model_dump(mode="json", exclude_none=True), text)
    return text.getvalue()
