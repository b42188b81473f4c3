"""Whether conclusions hold, within their Monte Carlo error, as the injection count and the sampler change."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.parameters import LIKELIHOOD, SKY
from chirpcheck.assess.statistics.descriptive import JUDGED_LEVEL
from chirpcheck.assess.statistics.intervals import clustered_mean, column_mean, ratio
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.numerics.arrays import Real

FEWEST = 5


def _along_injections(frame: Frame, z: Real, against: str | None) -> Iterator[pd.DataFrame]:
    """Growing a campaign keeps its first injections, so each part here is a campaign that could have been run."""
    draws = frame.clusters(np.ones(len(z), bool))
    order = np.unique(draws, return_inverse=True)[1]
    total, (all_n, all_mean, all_se, clusters) = order.max() + 1, clustered_mean(z, draws)
    for count in [part for part in (total // 8, total // 4, total // 2, total) if min(part, total // 2) >= FEWEST]:
        first = order < count
        n, mean, se, _ = clustered_mean(z[first], draws[first])
        # The part lies within the whole, so their difference varies less than the part does.
        change = ratio(mean - all_mean, all_se * np.sqrt(ratio(all_n, n) - 1))
        yield pd.DataFrame(
            {"parameter": frame.parameters, "axis": "injections", "against": against, "n": count}
            | {"z_mean": mean, "z_se": se, "coverage90": column_mean(frame.covered(JUDGED_LEVEL)[first])}
            | {"change": np.where(np.isfinite(change), change, 0.0), "freedom": np.maximum(clusters - 1, 1)}
        )


def _along_sampler(pair: Pair) -> pd.DataFrame:
    z, error = pair.disagreement()
    n, mean = np.isfinite(z).sum(axis=0), column_mean(z)
    se = np.sqrt(ratio(column_mean(np.where(np.isfinite(z), error**2, np.nan)), n))
    return pd.DataFrame(
        {"parameter": pair.arm.parameters, "axis": "sampler", "against": pair.reference.design.name, "n": n}
        | {"z_mean": mean, "z_se": se, "coverage90": column_mean(pair.arm.covered(JUDGED_LEVEL))}
        | {"change": ratio(mean, se), "freedom": np.inf}
    )


def _parts(frame: Frame, frames: Mapping[str, Frame]) -> Iterator[pd.DataFrame]:
    arm = frame.design
    if arm.ensemble.calibrated:
        yield from _along_injections(frame, frame.z, None)
    elif arm.closure and arm.ensemble != Ensemble.ZERO_NOISE:
        yield from _along_injections(frame, Pair(frame, frames[arm.closure]).z, arm.closure)
    if arm.twin:
        yield _along_sampler(Pair(frame, frames[arm.twin]))


def convergence_table(frames: Mapping[str, Frame], verdicts: pd.DataFrame, false_alarm: float) -> pd.DataFrame:
    parts: Sequence[pd.DataFrame] = [
        part[~part.parameter.isin([LIKELIHOOD, SKY, *frame.design.withheld])].assign(arm=name)
        for name, frame in frames.items()
        if len(frame.finished)
        for part in _parts(frame, frames)
    ]
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, ignore_index=True).dropna(subset="z_mean")
    steady = 2 * special.stdtr(table.freedom, -table.change.abs()) * len(table) > false_alarm
    disputed = verdicts[verdicts.test.isin(["sampler", "sampler_distance"]) & (verdicts.verdict == "fail")]
    cells = set(zip(disputed.arm, disputed.parameter, strict=True))
    in_dispute = np.array([cell in cells for cell in zip(table.arm, table.parameter, strict=True)], bool)
    return table.assign(stable=steady & ~(in_dispute & (table.axis == "sampler")))
