"""How large a campaign must be for exact inference to pass as a whole."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.design import ArmDesign, Design, Ensemble
from chirpcheck.assess.parameters import ALL, FEWEST_TO_SPLIT, LIKELIHOOD, has_edges
from chirpcheck.assess.statistics.descriptive import JUDGED_LEVEL
from chirpcheck.assess.statistics.intervals import Z90
from chirpcheck.assess.verdicts.checks.counts import fewest_to_exclude_gross
from chirpcheck.assess.verdicts.checks.coverage import change_is_inside, coverage_is_inside
from chirpcheck.assess.verdicts.checks.rows import student
from chirpcheck.assess.verdicts.wording import MOST_ESS, MOST_NEEDED
from chirpcheck.numerics.arrays import Real
from chirpcheck.numerics.monte_carlo import MEAN_SCATTER

MISS_IN_NOISE, MISS_BY_SAMPLING = 0.15, 0.05
"""Bounds on the chance that some test is left open: for want of recoveries, and of effective samples."""
NORMAL_DISTANCE = 2.0
"""The mean square of the Wasserstein distance between two samples of a normal, over that of their means."""
INDEPENDENT_CHANGES = 2 * JUDGED_LEVEL * (1 - JUDGED_LEVEL)


@dataclass(frozen=True)
class Shape:
    """What the size needs to know of an arm."""

    parameters: Sequence[str]
    ess: float
    injections: int
    recoveries: int


Tests = Counter[tuple[str, float]]
"""How many tests there are of each kind, with the scatter of one recovery's figure under exact inference."""


def counted_in(design: Design, shapes: Mapping[str, Shape]) -> str:
    """What more of would settle a test: `injections`, or `repeats` of a few listed ones."""
    is_population = design.is_drawn or any(arm.ensemble.calibrated for arm in design.arms)
    is_many = max(shape.injections for shape in shapes.values()) >= FEWEST_TO_SPLIT
    return "injections" if is_population or is_many else "repeats"


def _likely(distribution: Any) -> tuple[Real, Real]:
    """Up to a hundred counts that span the distribution, and their weights."""
    centre, reach = distribution.mean(), 6 * distribution.std() + 3
    counts = np.unique(np.linspace(max(centre - reach, 0), centre + reach, 100).round())
    weights = distribution.pmf(counts)
    return counts, weights / weights.sum()


def _mean_miss(margin: float, sd: float, n: float, criteria: Criteria) -> float:
    """The normal approximation to the noncentral t."""
    critical = student(criteria.tail, n)
    return float(2 * special.ndtr((critical - margin * math.sqrt(n) / sd) / math.sqrt(1 + critical**2 / (2 * n - 2))))


def _miss(kind: str, scatter: float, n: int, criteria: Criteria) -> float:
    """The chance that one test of exact inference is left open by n recoveries."""
    if kind == "coverage":
        covered, weights = _likely(stats.binom(n, JUDGED_LEVEL))
        return float(weights @ ~coverage_is_inside(np.minimum(covered, n), np.minimum(covered, n), n, criteria))
    if kind == "change":
        counts, weights = _likely(stats.binom(n, scatter / 2))
        counts = np.minimum(counts, n / 2)
        return float(weights @ ~change_is_inside(counts[:, None], counts, n, criteria) @ weights)
    if kind == "square":
        margin = criteria.bias_sigma**2 - scatter * (1 - MEAN_SCATTER**-2)
        return _mean_miss(margin, math.sqrt(2) * scatter, n, criteria)
    return _mean_miss(criteria.bias_sigma, scatter, n / 2 if kind == "half" else n, criteria)


def _paired_tests(arm: ArmDesign, closure: ArmDesign, count: int, shapes: Mapping[str, Shape]) -> Tests:
    """Exact inference in both arms. Where they know the same, only Monte Carlo error then parts them."""
    chance = MEAN_SCATTER**2 * (1 / shapes[arm.name].ess + 1 / shapes[closure.name].ess)
    if arm.is_comparable_with(closure):
        tail = (1 - JUDGED_LEVEL) / 2
        changes = 2 * math.sqrt(2 / math.pi * tail * (1 - tail) * chance)  # a rank's error carries it over either end
        tests = Counter({("mean", math.sqrt(chance)): count, ("square", NORMAL_DISTANCE * chance): 2 * count})
    else:
        changes = INDEPENDENT_CHANGES
        is_tested = arm.mismatches or not arm.ensemble.calibrated
        tests = Counter({("mean", math.sqrt(chance + 2 - arm.shares_noise_with(closure))): count * bool(is_tested)})
    return tests + Counter({("change", changes): count * (not arm.ensemble.calibrated)})


def _judged(arm: ArmDesign, shape: Shape) -> list[str]:
    return [name for name in shape.parameters if name != LIKELIHOOD and name not in arm.withheld]


def _closure_in_noise(arm: ArmDesign) -> bool:
    return bool(arm.closure) and arm.closure != arm.twin and arm.ensemble not in (Ensemble.ZERO_NOISE, Ensemble.EVENT)


def recoveries_to_pass(design: Design, shapes: Mapping[str, Shape]) -> int | None:
    """The injections, or the repeats of each of a few truths. None where no test depends on their number."""
    arms, tests, criteria = {arm.name: arm for arm in design.arms}, Tests(), design.criteria
    for arm in design.arms:
        names = _judged(arm, shapes[arm.name])
        if arm.ensemble.calibrated:
            # Angles often have several modes, which leave as few as half of the recoveries with a z-score.
            halved = min(sum(not has_edges(name) for name in names), 2)
            tests.update({("mean", 1): len(names) - halved, ("half", 1): halved, ("coverage", 0): len(names)})
        if arm.closure and _closure_in_noise(arm):
            truths = shapes[arm.name].injections if counted_in(design, shapes) == "repeats" else 1
            tests += _paired_tests(arm, arms[arm.closure], truths * len(names), shapes)
    if not tests:
        return None
    n = max(fewest_to_exclude_gross(criteria) if any(map(_closure_in_noise, design.arms)) else 0, 5)
    while n < MOST_NEEDED and sum(count * _miss(*test, n, criteria) for test, count in tests.items()) > MISS_IN_NOISE:
        n = math.ceil(1.04 * n)
    return min(n, MOST_NEEDED)


def one_by_one(arm: ArmDesign) -> str | None:
    """The arm against which each of this one's recoveries is judged on its own."""
    return arm.twin or (arm.closure if arm.ensemble == Ensemble.ZERO_NOISE else None)


def ess_to_pass(design: Design, shapes: Mapping[str, Shape], growth: float = 1.0) -> int | None:
    """For the arms whose recoveries are judged one by one, and their references, once those in noise have grown."""
    tests = 0.0
    for arm in design.arms:
        if one_by_one(arm):
            count = shapes[arm.name].recoveries * (1 if arm.ensemble == Ensemble.ZERO_NOISE else growth)
            tests += count * 2 * len(_judged(arm, shapes[arm.name]))  # the mean, and the whole posterior
    if not tests:
        return None
    error = design.tolerance.bias_sigma / (Z90 - special.ndtri(MISS_BY_SAMPLING / (2 * tests)))
    return min(100 * math.ceil(2 * (MEAN_SCATTER / error) ** 2 / 100), MOST_ESS)


def _to_settle(rows: pd.DataFrame, column: str, planned: int | None, most: int) -> int | None:
    """An arm is settled by its first fail or its last pass. Short of the planned size, estimates are mostly noise."""
    sizes = []
    for _, arm in rows[rows[column].notna() | rows.too_few & (column == "needed")].groupby("arm"):
        first_fail = arm[column][(arm.estimate.abs() > arm.tolerance) & (arm.test != "gross")].min()
        last_pass = planned if planned and not arm.clusters.max() >= planned else arm[column].max()
        sizes.append(np.fmin(first_fail, last_pass))
    largest = np.fmax.reduce(sizes, initial=0)
    return int(largest) if 0 < largest < most else None


def open_rows(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The whole-arm tests that keep an answer open."""
    has_failed = (verdicts.verdict == "fail").groupby([verdicts.arm, verdicts.question]).transform("any")
    return verdicts[verdicts.is_open & (verdicts.stratum == ALL) & ~has_failed]


def still_needed(design: Design, shapes: Mapping[str, Shape], verdicts: pd.DataFrame) -> dict[str, Any] | None:
    rows = open_rows(verdicts)
    if not len(rows):
        return None
    count = _to_settle(rows, "needed", recoveries_to_pass(design, shapes), MOST_NEEDED)
    ess = _to_settle(rows, "needed_ess", ess_to_pass(design, shapes), MOST_ESS)
    return {"count": count, "of": counted_in(design, shapes), "ess": ess} if count or ess else None
