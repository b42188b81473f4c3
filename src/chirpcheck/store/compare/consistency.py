"""Do two sets of posteriors differ by more than Monte Carlo error?

Each difference becomes a standard normal score, and the largest is held against a Bonferroni threshold, so the
whole comparison has one false-alarm rate however strongly the parameters are correlated.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist

from chirpcheck.numerics.monte_carlo import EVIDENCE_SCATTER, MEAN_SCATTER
from chirpcheck.store.compare.summary import Marginal, Recovery

FALSE_ALARM = 0.01
# Weights are themselves noisy, and few marginals are Gaussian, so reseeded recoveries can scatter by more than their
# effective sample size implies. These factors cover the worst parameter in benchmarks/reseeding.py.
INFLATION = {"mean": MEAN_SCATTER, "width": 2.0, "evidence": EVIDENCE_SCATTER}
# n times the variance of the log of a Gaussian's standard deviation, and of the log of its 90% interval's width.
LOG_SD_VARIANCE = 0.5
LOG_INTERVAL_VARIANCE = 0.78


@dataclass(frozen=True)
class Score:
    kind: str
    recovery: str
    parameter: str
    z: float
    effect: str
    """The size of the difference, in words."""
    signed: bool = True


@dataclass(frozen=True)
class Consistency:
    tests: int
    threshold: float
    beyond: tuple[Score, ...]
    """The scores past the threshold, largest first."""
    largest: Score | None
    resolution: float
    """The shift of one posterior, in its standard deviations, that is found half the time at the median ESS."""


def judge(pairs: Iterable[tuple[Recovery, Recovery]], periods: Mapping[str, float]) -> Consistency:
    scores: list[Score] = []
    groups: dict[tuple[str, str, str], list[Score]] = defaultdict(list)
    errors = []
    for first, second in pairs:
        if first.ess and second.ess:
            errors.append(math.sqrt(1 / first.ess + 1 / second.ess))
        for score in pair_scores(first, second, periods):
            scores.append(score)
            if score.signed:
                groups[first.arm, score.kind, score.parameter].append(score)
    scores += [_pooled(arm, group) for (arm, _, _), group in groups.items() if len(group) > 1]
    scores.sort(key=lambda score: -abs(score.z))
    threshold = -NormalDist().inv_cdf(FALSE_ALARM / (2 * max(len(scores), 1)))
    return Consistency(
        tests=len(scores),
        threshold=threshold,
        beyond=tuple(score for score in scores if abs(score.z) > threshold),
        largest=scores[0] if scores else None,
        resolution=threshold * INFLATION["mean"] * sorted(errors)[len(errors) // 2] if errors else 0.0,
    )


def _pooled(arm: str, group: list[Score]) -> Score:
    """A shift too small to see in one recovery shows when all of an arm's recoveries share it."""
    z = sum(score.z for score in group) / math.sqrt(len(group))
    effect = f"is {'higher' if z > 0 else 'lower'} across {len(group)} recoveries"
    return Score(group[0].kind, arm, group[0].parameter, z, effect)


def pair_scores(first: Recovery, second: Recovery, periods: Mapping[str, float]) -> Iterator[Score]:
    if not (first.ess and second.ess):
        return
    for parameter in sorted(first.estimates.keys() & second.estimates.keys()):
        a, b = _Spread.of(first.estimates[parameter], first.ess), _Spread.of(second.estimates[parameter], second.ess)
        if a is None or b is None:
            continue
        if parameter in periods:
            yield from _direction(first.name, parameter, a, b, periods[parameter])
        else:
            yield _mean(first.name, parameter, a, b)
            yield _width(first.name, parameter, a, b)
    error = math.hypot(first.log_bayes_factor_error or 0, second.log_bayes_factor_error or 0)
    if error and first.log_bayes_factor is not None and second.log_bayes_factor is not None:
        change = second.log_bayes_factor - first.log_bayes_factor
        z = change / (error * INFLATION["evidence"])
        yield Score("evidence", first.name, "log_bayes_factor", z, f"moves by {change:+.2f}")


@dataclass(frozen=True)
class _Spread:
    mean: float
    sd: float
    interval: float
    resultant: float | None
    ess: float

    @staticmethod
    def of(marginal: Marginal, ess: float) -> "_Spread | None":
        if marginal.mean is None or marginal.lower90 is None or marginal.upper90 is None or not marginal.sd:
            return None
        return _Spread(marginal.mean, marginal.sd, marginal.upper90 - marginal.lower90, marginal.resultant, ess)


def _mean(recovery: str, parameter: str, a: _Spread, b: _Spread) -> Score:
    error = math.sqrt(a.sd**2 / a.ess + b.sd**2 / b.ess) * INFLATION["mean"]
    shift = b.mean - a.mean
    return Score("mean", recovery, parameter, shift / error, f"moves by {shift / a.sd:+.2f} standard deviations")


def _width(recovery: str, parameter: str, a: _Spread, b: _Spread) -> Score:
    """Both widths must change: a few far samples can move the sd, and a gap between modes the interval."""
    error = math.sqrt(1 / a.ess + 1 / b.ess) * INFLATION["width"]
    by_sd = math.log(b.sd / a.sd) / math.sqrt(LOG_SD_VARIANCE)
    by_interval = by_sd
    if a.interval > 0 and b.interval > 0:
        by_interval = math.log(b.interval / a.interval) / math.sqrt(LOG_INTERVAL_VARIANCE)
    z = min(by_sd, by_interval, key=abs) / error if by_sd * by_interval > 0 else 0.0
    return Score("width", recovery, parameter, z, f"changes by a factor of {b.sd / a.sd:.2f}")


def _direction(recovery: str, parameter: str, a: _Spread, b: _Spread, period: float) -> Iterator[Score]:
    """Angles compare their mean resultant vectors, which stay steady where a flat posterior's mean angle does not."""
    if a.resultant is None or b.resultant is None:
        return
    scale = 2 * math.pi / period
    u, v = cmath.rect(a.resultant, scale * a.mean), cmath.rect(b.resultant, scale * b.mean)
    variance = (1 - abs(u) ** 2) / a.ess + (1 - abs(v) ** 2) / b.ess
    z = abs(v - u) / (math.sqrt(variance) * INFLATION["mean"]) if variance > 0 else 0.0
    shift = math.remainder(b.mean - a.mean, period)
    effect = f"moves by {shift:+.2f} rad, and its spread goes from {a.sd:.2f} to {b.sd:.2f} rad"
    yield Score("mean", recovery, parameter, z, effect, signed=False)
