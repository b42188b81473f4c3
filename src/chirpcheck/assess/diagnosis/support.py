"""What a campaign's other arms say about a suspected cause."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.diagnosis.remedies import Remedy, settings_of
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.parameters import LIKELIHOOD
from chirpcheck.assess.statistics.descriptive import JUDGED_LEVEL
from chirpcheck.assess.statistics.intervals import clustered_mean, column_mean
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, by_data, by_truth, whole
from chirpcheck.assess.verdicts.checks.rows import student
from chirpcheck.assess.verdicts.selection import TWIN_TESTS, UNPAIRED_TESTS, run_check

EASES = {"goes", "shrinks"}


@dataclass(frozen=True)
class Result:
    predicted: str
    seen: str
    """`goes`, `shrinks`, `changes`, `stays` or `is unclear`."""
    sentence: str


def _named_stratum(frame: Frame, name: str) -> Stratum:
    """The remedied arm's stratum of that name; the whole arm where the remedy did away with it."""
    return next((stratum for stratum in (*by_truth(frame), *by_data(frame)) if stratum.name == name), whole(frame))


def _effect(lead: Any, frame: Frame, reference: Frame, criteria: Criteria) -> Any:
    """The test that showed the symptom, run on another arm. It informs the diagnosis and gives no verdict."""
    pair = Pair(frame, reference)
    if lead.test in ("rms", "distance", "correlation", "gross") and not pair.is_comparable:
        return None  # a posterior that allows for the error rightly differs from closure's
    table = run_check(lead.test, pair, [_named_stratum(frame, lead.stratum)], criteria)
    if lead.test == "ranks" and lead.p_shift < lead.p_spread:
        table = table.assign(estimate=table.score_mean, se=table.score_rms.clip(lower=1) / np.sqrt(table.n))
    return next(table[(table.parameter == lead.parameter) & table.se.notna()].itertuples(), None)


def _judge(before: Any, after: Any) -> str:
    """It goes only where it is shown to lie inside its tolerance, and stays only where it is shown to lie outside."""
    if before is None or after is None:
        return "is unclear"
    if abs(after.estimate - before.estimate) > 2 * np.hypot(after.se, before.se):
        if getattr(after, "inside", False):
            return "goes"
        return "shrinks" if abs(after.estimate) < abs(before.estimate) / 2 else "changes"
    is_alike = abs(after.estimate - before.estimate) <= abs(before.estimate) / 4
    return "stays" if is_alike and after.p_value < 0.05 else "is unclear"


def _better_coverage(
    frame: Frame, remedied: Frame, closure: Frame | None, parameters: Collection[str], criteria: Criteria
) -> tuple[str, str] | None:
    """Whether the failing parameters' regions, taken together, hold the truth more often, and as often as they should.

    A remedy that widens the posterior leaves the estimate where it was, so only coverage can show that it works.
    """
    columns = [name in parameters and name != LIKELIHOOD for name in frame.parameters]
    if frame.design.ensemble == Ensemble.ZERO_NOISE or not any(columns):
        return None

    def shares(other: Frame) -> Any:
        return column_mean(Pair(frame, other).aligned(other.covered(JUDGED_LEVEL))[:, columns].T)

    before, after = shares(frame), shares(remedied)
    exact = shares(closure) if closure else np.full_like(before, JUDGED_LEVEL)
    changes = np.column_stack([after - before, after - exact + criteria.coverage])
    _, mean, se, clusters = clustered_mean(changes, frame.clusters(whole(frame).members))
    has_risen, is_restored = mean > student(criteria.tail, clusters) * se
    if not has_risen:
        return None
    seen, verb = ("goes", "is restored") if is_restored else ("shrinks", "rises")
    against = f" and {np.nanmean(exact):.0%} in {closure.design.name}" if closure else ""
    return seen, (
        f"coverage {verb} in {remedied.design.name}, where {np.nanmean(after):.0%} of the {JUDGED_LEVEL:.0%} regions "
        f"hold the truth, against {np.nanmean(before):.0%} before{against}"
    )


class FollowUps:
    """Finds, by their settings, the arms that already apply a follow-up, and reads off what it did."""

    def __init__(self, frames: Mapping[str, Frame], criteria: Criteria) -> None:
        self._frames, self._criteria = frames, criteria
        self._settings = [(settings_of(f.design.settings), f) for f in frames.values() if f.design.settings]
        self.arms: set[tuple[str, str]] = set()
        """Arms, with a code, that are only there to test that diagnosis of another arm."""

    def _remedied(self, remedy: Remedy, frame: Frame, code: str) -> Frame | None:
        wanted = frame.design.settings and settings_of(remedy.change(frame.design.settings))
        found = next((other for settings, other in self._settings if settings == wanted and len(other.finished)), None)
        if found and found is not frame:
            self.arms.add((found.design.name, code))
        return found

    def outcome(
        self, frame: Frame, lead: Any, parameters: Collection[str], code: str, remedies: Sequence[Remedy]
    ) -> str:
        """`lead` is the failed verdict that shows the symptom, and `parameters` are all that show it."""
        results, closure = [], self._frames.get(frame.design.closure or "")
        reference = frame if lead.test in UNPAIRED_TESTS else self._frames[lead.reference]
        for remedy in remedies:
            arm = self._remedied(remedy, frame, code)
            against = self._remedied(remedy, reference, code) if remedy.with_reference else reference
            if arm and lead.test in TWIN_TESTS and arm.design.twin:
                against = self._frames[arm.design.twin]
            # The arms that defined the symptom lack it by definition, which supports nothing.
            if not (arm and against) or arm is reference or arm is closure:
                continue
            if not remedy.with_reference and (
                better := _better_coverage(frame, arm, closure, parameters, self._criteria)
            ):
                results.append(Result(remedy.predicted, *better))
                continue
            seen = _judge(_effect(lead, frame, reference, self._criteria), _effect(lead, arm, against, self._criteria))
            results.append(Result(remedy.predicted, seen, f"the symptom {seen} in {arm.design.name}"))
        return _summary(results)


def _summary(results: Sequence[Result]) -> str:
    """Supported: a change that the cause predicts had its effect, and no rival's change had one."""
    if not results:
        return "untested"
    own = {result.seen for result in results if result.predicted != "stays"}
    rival = {result.seen for result in results if result.predicted == "stays"}
    if rival & EASES or own == {"stays"}:
        word = "contradicted"
    else:
        word = "supported" if own & {*EASES, "changes"} else "undecided"
    return f"{word}: " + "; ".join(result.sentence for result in results)
