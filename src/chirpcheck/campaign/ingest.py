"""Handing an offline arm the posteriors of its jobs."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from chirpcheck.campaign.engine import job_prefix
from chirpcheck.campaign.model import Campaign, Control, Level
from chirpcheck.errors import InputError

JOB_NAME = re.compile(r"(job-[0-9a-f]{16}-)[0-9a-f]{8}")


def by_job(files: Iterable[Path], seeds: Collection[int], arm: str) -> dict[str, str]:
    """Each file by the job that its name, or else its folder's, states. `seeds` are those of the arm's samplers."""
    prefixes, found = set(map(job_prefix, seeds)), dict[str, str]()
    for file in map(Path.absolute, files):
        if not file.is_file():
            raise InputError(f"{file} is no file", "Give the posterior files, as in jobs/ARM/*/posterior.csv.")
        if (name := JOB_NAME.search(file.name) or JOB_NAME.search(file.parent.name)) is None:
            raise InputError(f"{file} names no job", "Leave it in its job's folder, or put the job's name in its own.")
        if name[1] not in prefixes:
            raise InputError(f"{file} is for no job of the arm {arm}", "Check --arm and the results folder.")
        if found.setdefault(name[0], str(file)) != str(file):
            raise InputError(f"{file} and {found[name[0]]} are for one job", "Give one of them.")
    return found


def with_posteriors(campaign: Campaign, levels: dict[str, str], posteriors: dict[str, str]) -> Campaign:
    """They join the earlier ones, in the setting that makes the arm with these levels an offline one."""

    def extended(settings: Control | Level) -> Control | Level:
        engine = settings.recover.engine
        assert engine is not None
        engine = engine.model_copy(update={"posteriors": dict(sorted((engine.posteriors | posteriors).items()))})
        return settings.model_copy(update={"recover": settings.recover.model_copy(update={"engine": engine})})

    for factor, level in levels.items():
        if campaign.factors[factor][level].recover.engine:
            changed = campaign.factors[factor] | {level: extended(campaign.factors[factor][level])}
            return campaign.model_copy(update={"factors": campaign.factors | {factor: changed}})
    return campaign.model_copy(update={"control": extended(campaign.control)})
