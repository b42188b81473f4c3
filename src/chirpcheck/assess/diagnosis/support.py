"""What a campaign's other arms say about a suspected cause."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chirpcheck.assess.diagnosis.remedies import Remedy, settings_of
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, by_data, by_truth, whole
from chirpcheck.assess.verdicts.checks import CHECKS
from chirpcheck.assess.verdicts.decide import CALIBRATION_TESTS
from chirpcheck.campaign.model import Tolerance


def _named_stratum(frame: Frame, name: str) -> Stratum:
    """The remedied arm's stratum of that name; the whole arm where the remedy did away with it."""
    return next((stratum for stratum in (*by_truth(frame), *by_data(frame)) if stratum.name == name), whole(frame))


def _effect(lead: Any, frame: Frame, reference: Frame, tolerance: Tolerance) -> Any:
    """The test that showed the symptom, run on another arm. It informs the diagnosis and gives no verdict."""
    table = CHECKS[lead.test](Pair(frame, reference), [_named_stratum(frame, lead.stratum)], tolerance)
    if lead.test == "ranks" and lead.p_shift < lead.p_spread:
        table = table.assign(estimate=table.score_mean, se=table.score_rms.clip(lower=1) / np.sqrt(table.n))
    return next(table[(table.parameter == lead.parameter) & table.se.notna()].itertuples(), None)


def _judge(before: Any, after: Any) -> str:
    if before is None or after is None:
        return "is unclear"
    gone = abs(after.estimate) < getattr(after, "tolerance", 0) + 2 * after.se
    if abs(after.estimate - before.estimate) > 2 * np.hypot(after.se, before.se):
        return "goes" if gone else "changes"
    return "is unclear" if gone or abs(after.estimate / before.estimate - 1) > 0.25 else "stays"


class Evidence:
    """Finds, by their settings, the arms that already apply a follow-up, and reads off what it did."""

    def __init__(self, frames: Mapping[str, Frame], tolerance: Tolerance) -> None:
        self._frames, self._tolerance = frames, tolerance
        self._settings = [(settings_of(f.design.settings), f) for f in frames.values() if f.design.settings]
        self.follow_ups: set[tuple[str, str]] = set()
        """Arms, with a code, that are only there to test that diagnosis of another arm."""

    def _remedied(self, remedy: Remedy, frame: Frame, code: str) -> Frame | None:
        wanted = frame.design.settings and settings_of(remedy.change(frame.design.settings))
        found = next((other for settings, other in self._settings if settings == wanted and len(other.finished)), None)
        if found and found is not frame:
            self.follow_ups.add((found.design.name, code))
        return found

    def outcome(self, frame: Frame, lead: Any, code: str, remedies: Sequence[Remedy]) -> str:
        """`lead` is the failed verdict that shows the symptom."""
        results = []
        reference = frame if lead.test in CALIBRATION_TESTS else self._frames[lead.reference]
        before = _effect(lead, frame, reference, self._tolerance)
        for remedy in remedies:
            arm = self._remedied(remedy, frame, code)
            against = self._remedied(remedy, reference, code) if remedy.with_reference else reference
            if arm and lead.test == "sampler" and arm.design.twin:
                against = self._frames[arm.design.twin]
            if arm and against:
                after = _effect(lead, arm, against, self._tolerance)
                results.append((remedy, _judge(before, after), arm.design.name))
        return _summary(results)


def _summary(results: list[tuple[Remedy, str, str]]) -> str:
    """Supported: a change that the cause predicts had its effect, and no rival's change had one."""
    if not results:
        return "untested"
    own = [seen for remedy, seen, _ in results if remedy.predicted != "stays"]
    rival = [seen for remedy, seen, _ in results if remedy.predicted == "stays"]
    if "goes" in rival or (own and set(own) == {"stays"}):
        word = "contradicted"
    else:
        word = "supported" if {"goes", "changes"} & set(own) else "undecided"
    return f"{word}: the symptom " + ", ".join(f"{seen} in {arm}" for _, seen, arm in results)
