"""Which tests an arm's ensemble allows, and the verdicts that follow once all are corrected together."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from chirpcheck.assess.design import ArmDesign, Ensemble
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.parameters import ALL
from chirpcheck.assess.statistics.intervals import Z90, holm, ratio
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, by_data, by_truth, whole
from chirpcheck.assess.verdicts.checks import CHECKS
from chirpcheck.campaign.model import Tolerance

CALIBRATION_TESTS = ("bias", "coverage", "ranks")
MOST_NEEDED = 1_000_000
_DEFAULTS = {"can_pass": True, "inside": False, "bounded": False, "monte_carlo": False, "failed": 0, "withheld": ""}
_NUMBERS = ("n", "estimate", "se", "tolerance", "p_value", "clusters", "margin", "score_mean", "score_rms")


def _twins(arm: ArmDesign, frames: Mapping[str, Frame]) -> list[str]:
    return [arm.twin, *_twins(frames[arm.twin].design, frames)] if arm.twin else []


def _tests(frame: Frame, frames: Mapping[str, Frame]) -> Iterator[tuple[str, str, list[Stratum]]]:
    """Each test that applies, with the arm that it compares against and the strata that it may use."""
    arm, everything = frame.design, [whole(frame)]
    if arm.ensemble.calibrated:
        strata = everything + by_data(frame)
        yield from ((test, arm.name, strata) for test in CALIBRATION_TESTS)
    if arm.twin:
        yield "sampler", arm.twin, everything
    if not arm.closure or arm.ensemble == Ensemble.EVENT:
        return
    if arm.mismatches:
        yield "residual", arm.closure, everything
    if arm.closure in _twins(arm, frames):  # the posteriors should be the same, which the sampler test judges
        return
    if arm.ensemble == Ensemble.ZERO_NOISE:
        yield "shift", arm.closure, everything + by_truth(frame)
    elif not arm.ensemble.calibrated:
        strata = everything + by_truth(frame)
        yield from ((test, arm.closure, strata) for test in ("contrast", "coverage_contrast"))
    elif arm.mismatches:
        # Two exact analyses that learn different amounts shrink differently at a given truth, and neither is wrong.
        yield "contrast", arm.closure, everything + (by_truth(frame) if arm.mismatches - {"noise"} else [])


def run_check(test: str, pair: Pair, strata: Sequence[Stratum], tolerance: Tolerance) -> pd.DataFrame:
    arm, reference = pair.arm.design, pair.reference.design
    table = CHECKS[test](pair, strata, tolerance).assign(test=test)
    withheld = {} if test == "sampler" else {**reference.withheld, **arm.withheld}
    reasons = [withheld.get(name, "") for name in table.parameter]
    if test == "shift" and arm.allows_for_draws:
        reasons = ["the recovery allows for the drawn calibration error, so a shift is expected"] * len(table)
    return table.assign(withheld=reasons, reference=None if test in CALIBRATION_TESTS else reference.name)


def _remark(arm: ArmDesign, test: str, finding: str, n: int, *, blocks: bool) -> pd.DataFrame:
    row = {"arm": arm.name, "ensemble": arm.ensemble.value, "test": test, "parameter": ALL, "stratum": ALL}
    return pd.DataFrame([row | {"n": n, "finding": finding, "can_pass": blocks}])


def _without_closure(arm: ArmDesign) -> str:
    if arm.ensemble == Ensemble.EVENT:
        return "A real event has no truth, so its figures are descriptive"
    if arm.mismatches:
        return "No arm has the same truths and a model that matches its data, so these figures are descriptive; add one"
    return f"Exact inference need not be calibrated in this ensemble ({arm.ensemble}), so these figures are descriptive"


def candidates(frame: Frame, frames: Mapping[str, Frame], tolerance: Tolerance) -> Iterator[pd.DataFrame]:
    """The arm's rows of the verdict table, before the campaign-wide correction."""
    arm, finished, failed = frame.design, len(frame.finished), len(frame.failed_injections)
    if failed or not finished:
        finding = f"{finished} of {finished + failed} recoveries finished" if failed else "No recovery was selected"
        yield _remark(arm, "completion", finding, finished + failed, blocks=True)
    if not finished:
        return
    if not arm.ensemble.calibrated and not arm.closure:
        blocks = bool(arm.mismatches) and arm.ensemble != Ensemble.EVENT
        yield _remark(arm, "closure", _without_closure(arm), finished, blocks=blocks)
    for test, reference, strata in _tests(frame, frames):
        if len(frames[reference].finished):
            yield run_check(test, Pair(frame, frames[reference]), strata, tolerance)


def _corrected(table: pd.DataFrame) -> Any:
    """One family. Whole arms keep at least half of its false-alarm rate, so many strata do not blunt their tests."""
    tested = table.p_value.notna().to_numpy()
    is_whole = (table.stratum == ALL).to_numpy()[tested]
    weights = np.where(is_whole, 1.0, min(1.0, max(is_whole.sum(), 1) / max((~is_whole).sum(), 1)))
    adjusted, share = np.full((2, len(table)), np.nan)
    adjusted[tested], share[tested] = holm(table.p_value.to_numpy()[tested], weights), weights / weights.sum()
    return adjusted, share


def _needed(table: pd.DataFrame, alpha: Any) -> Any:
    """The independent recoveries at which the present estimate, if it stood, would pass or fail."""
    margin = table.margin.fillna(table.tolerance - table.estimate.abs())
    critical = np.where(margin > 0, Z90, -special.ndtri(alpha))
    # A small sample's interval is wider than the normal one, by about as much as critical**2 / 2 more would narrow it.
    count = np.ceil(table.clusters * ratio(critical * table.se, margin) ** 2 + critical**2 / 2)
    return np.minimum(np.maximum(count, np.floor(table.clusters) + 1), MOST_NEEDED)


def _conclusion(row: Any) -> str:
    if row.withheld:
        return f"Withheld: {row.withheld.rstrip('.')}."
    if np.isnan(row.tolerance):
        if row.test != "ranks":
            return f"{row.finding}."
        if row.verdict == "fail":
            return f"{row.finding}. The ranks are not uniform (corrected p = {row.p_adjusted:.1g})."
        return f"{row.finding}. No departure from uniform ranks was found, which is not a pass."
    limit = f"the tolerance of {row.tolerance:g}"
    if row.verdict != "inconclusive":
        return f"{row.finding}: {'inside' if row.verdict == 'pass' else 'outside'} {limit}."
    if not row.can_pass:
        return f"{row.finding}." if not row.n else f"{row.finding}: too few have a z-score for a pass."
    if row.inside:
        return f"{row.finding}: inside {limit}, but {row.failed:.0f} failed recoveries could change that."
    return f"{row.finding}: not settled against {limit}. {_way_forward(row)}"


def _way_forward(row: Any) -> str:
    if row.monte_carlo:
        return "A higher sampler ess would narrow the Monte Carlo error."
    if np.isnan(row.needed):
        return "One injection in one noise draw gives no error bar; add injections or repeats."
    if row.needed >= MOST_NEEDED:
        return "It lies on the tolerance, so no practical number of injections would settle it."
    return f"About {row.needed:,.0f} injections (repeats, for one truth) would settle it."


def decide(parts: Sequence[pd.DataFrame], tolerance: Tolerance) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True)
    table = table.reindex(columns=list(dict.fromkeys([*table.columns, *_DEFAULTS, *_NUMBERS, "reference"])))
    for name, default in _DEFAULTS.items():
        table[name] = table[name].astype(object).where(table[name].notna(), default).astype(type(default))
    withheld = table.withheld != ""
    table.loc[withheld, ["estimate", "se", "p_value"]] = np.nan
    table["can_pass"] &= ~withheld
    table["p_adjusted"], share = _corrected(table)
    passed = table.inside & table.can_pass & (table.bounded | (table.failed == 0))
    table["verdict"] = np.select([table.p_adjusted <= tolerance.false_alarm, passed], ["fail", "pass"], "inconclusive")
    open_question = (table.verdict == "inconclusive") & table.can_pass & ~table.inside
    table["needed"] = np.where(open_question, _needed(table, share * tolerance.false_alarm), np.nan)
    table["reason"] = [_conclusion(row) for row in table.itertuples()]
    beyond = ratio(table.estimate.abs() - table.tolerance, table.se)
    table["strength"] = np.where(table.test == "ranks", -special.ndtri(table.p_value.clip(lower=1e-300) / 2), beyond)
    # A zero-noise shift is not a sample from anything, so it is reported by its Monte Carlo error alone.
    table.loc[table.ensemble == Ensemble.ZERO_NOISE, ["p_value", "p_adjusted"]] = np.nan
    return table


def overall(verdicts: pd.DataFrame) -> str:
    """A pass needs every whole-arm test that can pass to do so."""
    if (verdicts.verdict == "fail").any():
        return "fail"
    deciding = verdicts[(verdicts.stratum == ALL) & verdicts.can_pass]
    return "pass" if len(deciding) and (deciding.verdict == "pass").all() else "inconclusive"


def worst_first(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Fails first, then by how many standard errors the figure lies beyond its tolerance."""
    ordered = verdicts.assign(failing=verdicts.verdict == "fail")
    return ordered.sort_values(["failing", "strength"], ascending=False, kind="stable")
