"""Which of the artifacts in a results folder a new run may use."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from chirpcheck.artifacts.plan import Plan
from chirpcheck.artifacts.record import RECORDS, TaskRecord
from chirpcheck.errors import ChirpcheckError


@dataclass(frozen=True)
class Stock:
    intact: set[str]
    unusable: set[str]
    """Not as they were made, of unknown origin, or measured on a posterior that is not there."""
    damaged_records: set[str]

    def in_the_way_of(self, plan: Plan) -> list[str]:
        """Other campaigns' damage stays where `verify` finds it."""
        kinds = ("data_key", "psd_key", "posterior_key", "measurement_key")
        keys = {getattr(unit, kind) for unit in plan.units for kind in kinds}
        return sorted({path for path in self.unusable if Path(path).stem in keys} | self.damaged_records)


def take_stock(found: Mapping[str, str], records: Iterable[Path]) -> Stock:
    """`found` is the SHA-256 of each artifact as it is now."""
    # The last word on each file, as in provenance/build/artifacts.sql: its last maker's, or else its first reader's.
    words: dict[str, tuple[tuple[bool, float], bool]] = {}
    damaged = set()
    for path in records:
        try:
            task = TaskRecord.read(path)
        except ChirpcheckError:
            damaged.add(str(RECORDS / path.name))
            continue
        time = task.finished.timestamp()
        for job in task.jobs:
            posteriors = [file for file in job.inputs if file.path.startswith("posteriors/")]
            on_these = all(found.get(file.path) == file.sha256 for file in posteriors)
            for rank, files, stands in (((False, -time), job.inputs, True), ((True, time), job.outputs, on_these)):
                for file in files:
                    if file.path in found and (file.path not in words or rank > words[file.path][0]):
                        words[file.path] = rank, stands and found[file.path] == file.sha256
    intact = {path for path, (_, agrees) in words.items() if agrees}
    return Stock(intact, found.keys() - intact, damaged)
