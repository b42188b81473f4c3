"""The part of `chirpcheck import` that needs the locked environment: making a campaign that `plan` accepts."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from chirpcheck.campaign.dump import as_yaml
from chirpcheck.campaign.load import load_campaign
from chirpcheck.errors import InputError, reported
from chirpcheck.planning.build import build_plan
from chirpcheck.planning.checks.duration import SignalTooLongError
from chirpcheck.planning.truths.support import NotFromPriorError


def fitted(campaign: dict[str, Any]) -> dict[str, Any]:
    """The `duration` that holds every signal, why the table is `not_drawn` from the prior, and any other `problem`.

    The campaign's paths are absolute.
    """
    answer = {"duration": campaign["segment"]["duration"], "not_drawn": None, "problem": None}
    while (refusal := _refusal(campaign)) is not None:
        if isinstance(refusal, SignalTooLongError):
            answer["duration"] *= 2
            campaign = campaign | {"segment": campaign["segment"] | {"duration": answer["duration"]}}
        elif isinstance(refusal, NotFromPriorError):
            answer["not_drawn"] = refusal.reason
            campaign = campaign | {"injections": campaign["injections"] | {"drawn_from_prior": False}}
        else:
            return answer | {"problem": str(refusal.at("", refusal.setting))}  # its line is in a file that is gone
    return answer


def _refusal(campaign: dict[str, Any]) -> InputError | None:
    with tempfile.TemporaryDirectory(prefix="chirpcheck-import-") as folder:
        path = Path(folder, "campaign.yaml")
        path.write_text(as_yaml(campaign), encoding="utf-8")
        try:
            build_plan(load_campaign(path), Path(folder), lock_digest="")
        except InputError as error:
            return error
    return None


if __name__ == "__main__":
    with reported():
        exchange = Path(sys.argv[1])
        exchange.write_text(json.dumps(fitted(json.loads(exchange.read_bytes()))), encoding="utf-8")
