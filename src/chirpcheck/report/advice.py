"""What the first screen adds to the headline, in the terminal and on the page: the terms, and what to do next."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chirpcheck.assess.verdicts.phrases import listed

Summary = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    words: str
    command: str = ""


def has_verdict(summary: Summary) -> bool:
    """A real event has none, unless a test faults it."""
    return summary["verdict"] == "fail" or any(arm["ensemble"] != "real event" for arm in summary["arms"])


def terms(summary: Summary) -> str:
    arm = "An arm is one variant of the data or the analysis. " * (len(summary["arms"]) > 1)
    tolerance = summary["tolerance"]["bias_sigma"]
    return f"{arm}A width is a posterior's standard deviation; {tolerance:g} widths is the tolerance."


def _growing(needed: Mapping[str, Any]) -> Step:
    changes = [f"the {needed['of']} to {needed['count']:,}"] if needed["count"] else []
    changes += [f"the sampler's ess to {needed['ess']:,}"] if needed["ess"] else []
    kept = "" if needed["ess"] else " Finished recoveries are kept."
    return Step(f"Raise {listed(changes)} in the campaign, and run the same command again.{kept}")


def next_step(summary: Summary, folder: str, *, has_plan: bool) -> Step:
    """Posteriors from another code have no plan, so their campaign can be neither followed up nor run again."""

    def command(name: str, *options: str) -> str:
        return shlex.join(["chirpcheck", name, folder, *options])

    if summary["growth"] and summary["growth"]["next"]:
        return Step("Run the same command again: the campaign grows until its verdict is settled.")
    if has_plan and any(row["outcome"] == "untested" for row in summary["diagnoses"]):
        return Step("Write the campaign that tests the suspected causes:", command("follow-up"))
    if has_plan and summary["counts"]["failed"] and summary["verdict"] != "fail":
        query = "select arm, injection, reason from recoveries where reason is not null"
        return Step("Read why recoveries failed, mend that, and run the same command again:", command("sql", query))
    if has_plan and summary["needed"] and summary["verdict"] != "fail":
        return _growing(summary["needed"])
    if summary["counts"]["ok"] + summary["counts"]["flagged"]:
        return Step("Draw a figure for a paper:", command("plot"))
    return Step("Find why the recoveries failed.")
