"""The power and the false-alarm rate of the verdicts, on the campaigns of planted.py."""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import planted

from chirpcheck.assess.assessment import growth_state, judge, shape_of
from chirpcheck.assess.design import Design, Ensemble
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.growth import Growth, schedule
from chirpcheck.assess.verdicts.decide import answer
from chirpcheck.assess.verdicts.size import ess_to_pass, recoveries_to_pass

DRAWN, FIXED, QUIET = Ensemble.PRIOR_PREDICTIVE, Ensemble.FIXED_TRUTH, Ensemble.ZERO_NOISE


def design_of(frames: Sequence[Frame], growth: Growth | None = None) -> Design:
    return Design("planted", tuple(frame.design for frame in frames), growth=growth)


def verdict(frames: Sequence[Frame]) -> str | None:
    return answer(judge(design_of(frames), {frame.design.name: frame for frame in frames}))


def verdict_when_settled(frames: Sequence[Frame], start: int) -> str | None:
    """Look at more and more of the campaign, as `until` does."""
    sizes = dict.fromkeys((frame.design.name for frame in frames), start)
    while True:
        design = design_of(frames, Growth("injections", schedule(start, len(frames[0].units)), sizes))
        verdicts = judge(design, {f.design.name: planted.first(f, sizes[f.design.name]) for f in frames})
        if (verdicts.verdict == "fail").any() or not (sizes := growth_state(design, verdicts)["next"]):
            return answer(verdicts)


def planned(size: Callable, count: int, ensemble: Ensemble) -> int:
    """What `chirpcheck plan` would name."""
    frames = planted.campaign(0, count, ensemble)
    return size(design_of(frames), {frame.design.name: shape_of(frame) for frame in frames})


def report(label: str, seeds: range, campaign: Callable, decide: Callable = verdict) -> None:
    found = Counter(decide(campaign(seed)) for seed in seeds)
    print(f"| {label} | {len(seeds)} | {found['fail']} | {found['inconclusive']} | {found['pass']} |", flush=True)


def exact(count: int, ensemble: Ensemble, **options: int) -> Callable:
    return partial(planted.campaign, count=count, ensemble=ensemble, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faulty", type=int, default=300, help="campaigns for each planted error")
    parser.add_argument("--nulls", type=int, default=1000, help="campaigns of exact inference, with and without until")
    parser.add_argument("--sized", type=int, default=100, help="campaigns at each size that plan names")
    parser.add_argument("--seed", type=int, default=0, help="of the first campaign")
    given = parser.parse_args()
    faulty, nulls, sized = (range(given.seed, given.seed + n) for n in (given.faulty, given.nulls, given.sized))
    print("| Case | Campaigns | Fail | Inconclusive | Pass |\n|---|---|---|---|---|")
    # At fixed truths, so that only the paired tests can find the error.
    for name, fault in planted.FAULTS.items():
        report(name, faulty, partial(planted.campaign, count=100, ensemble=FIXED, fault=fault))
    report("exact, 100 prior draws", nulls, exact(100, DRAWN))
    report(
        "exact, until settled: 125 to 500 prior draws",
        nulls,
        exact(500, DRAWN),
        partial(verdict_when_settled, start=125),
    )
    for ensemble in (DRAWN, FIXED):
        count = planned(recoveries_to_pass, 100, ensemble)
        report(f"exact, {ensemble}, the planned {count} injections", sized, exact(count, ensemble))
    ess = planned(ess_to_pass, 5, QUIET)
    report(f"exact, 5 injections in zero noise, the planned ess of {ess}", sized, exact(5, QUIET, ess=ess))
