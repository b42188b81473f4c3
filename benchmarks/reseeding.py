"""How often `diff` calls two recoveries `different` that differ only in their sampler's seed.

    python benchmarks/reseeding.py write reseeding.yaml
    chirpcheck run reseeding.yaml --outdir reseeding
    python benchmarks/reseeding.py judge reseeding

Ten injections are each recovered with 21 seeds. The first five seeds measure the scatter that
`store.consistency.INFLATION` must cover. The other sixteen, which have no say in it, make the 100 comparisons.
"""

import argparse
import json
import math
import statistics
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from ruamel.yaml import YAML

from chirpcheck.layout import PIPELINE
from chirpcheck.store.compare.consistency import INFLATION, pair_scores
from chirpcheck.store.compare.runs import compare_summaries
from chirpcheck.store.compare.summary import Recovery, Summary

INJECTIONS, SEEDS, CALIBRATING = 10, 21, 5
# Eight pairs of the sixteen seeds share no recovery; two more use four of the recoveries again.
PAIRS = [*((first, first + 1) for first in range(0, 16, 2)), (1, 2), (5, 6)]


def write(path: Path) -> None:
    """The example's detectors, prior and sampler, on injections from that prior."""
    campaign = YAML(typ="safe").load(PIPELINE / "examples/quickstart.yaml")
    levels = {str(seed): {"recover": {"sampler": {"seed": seed}}} for seed in range(1, SEEDS)}
    changes = {"name": "reseeding", "injections": {"from_prior": INJECTIONS}, "repeats": 1, "factors": {"seed": levels}}
    path.write_text(json.dumps(campaign | changes, indent=1))


def alone(summary: Summary, recovery: Recovery) -> Summary:
    fingerprint = summary.fingerprint.model_copy(update={"recoveries": (recovery.model_copy(update={"arm": "one"}),)})
    return Summary(fingerprint=fingerprint)


def shifted(recovery: Recovery, parameter: str) -> Recovery:
    marginal = recovery.estimates[parameter]
    moved = {name: getattr(marginal, name) + marginal.sd / 2 for name in ("mean", "median", "lower90", "upper90")}
    return recovery.model_copy(
        update={"estimates": recovery.estimates | {parameter: marginal.model_copy(update=moved)}}
    )


def report_scatter(groups: list[list[Recovery]], periods: dict[str, float]) -> None:
    scores = defaultdict(list)
    for group in groups:
        for pair in combinations(group[:CALIBRATING], 2):
            for score in pair_scores(*pair, periods):
                scores[score.kind, score.parameter].append(score.z * INFLATION[score.kind])
    for kind, factor in INFLATION.items():
        rms = {name: math.sqrt(statistics.fmean(z**2 for z in zs)) for (of, name), zs in scores.items() if of == kind}
        worst = max(rms, key=rms.__getitem__)
        print(
            f"{kind}: scatter over the nominal error {statistics.median(rms.values()):.2f} for the median parameter, "
            f"{rms[worst]:.2f} for {worst}; diff allows {factor}"
        )


def judge(folder: Path) -> None:
    summary = Summary.read(folder / "summary.json")
    recoveries = summary.fingerprint.recoveries
    groups = [[entry for entry in recoveries if entry.injection == index] for index in range(INJECTIONS)]
    print(dict(Counter(entry.status for entry in recoveries)), end=", ")
    print(f"median ESS {statistics.median(entry.ess for entry in recoveries if entry.ess):.0f}")
    report_scatter(groups, summary.fingerprint.periods)
    pairs = [(group[CALIBRATING + a], group[CALIBRATING + b]) for group in groups for a, b in PAIRS]

    def outcomes(compared: list[tuple[Recovery, Recovery]]) -> dict[str, int]:
        return dict(Counter(compare_summaries(alone(summary, a), alone(summary, b)).outcome for a, b in compared))

    print("reseeded:", outcomes(pairs))
    for parameter in ("chirp_mass", "luminosity_distance"):
        print(f"with {parameter} shifted by half an sd:", outcomes([(a, shifted(b, parameter)) for a, b in pairs]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "judge"])
    parser.add_argument("path", type=Path)
    options = parser.parse_args()
    {"write": write, "judge": judge}[options.action](options.path)
