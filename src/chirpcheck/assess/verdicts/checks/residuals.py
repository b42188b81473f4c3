"""Does the model fit? Fitted residuals have no textbook null, so the figure is their excess over the closure arm's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from chirpcheck.assess.criteria import Criteria
from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.parameters import COHERENT
from chirpcheck.assess.statistics.gaps import Gap
from chirpcheck.assess.statistics.intervals import clustered_mean
from chirpcheck.assess.statistics.pair import Pair
from chirpcheck.assess.statistics.strata import Stratum, cells, each_stratum
from chirpcheck.assess.verdicts.checks.each_recovery import worst_recovery
from chirpcheck.assess.verdicts.checks.rows import against_tolerance

BEST_FIT_SCATTER = 1.5
"""The best of a few hundred samples misses the best fit by a squared SNR that differs this much between two runs."""


def _finding(row: Any, closure: str) -> str:
    error = f" ± {row.se:.2g}" if np.isfinite(row.se) else ""
    what = "squared coherent SNR" if row.parameter == COHERENT else "whitened power"
    return f"The {what} left after the best fit differs from that of {closure} by {row.estimate:+.3g}{error}{row.place}"


def residual(pair: Pair, strata: Sequence[Stratum], criteria: Criteria) -> pd.DataFrame:
    frame, quiet = pair.arm, pair.arm.design.ensemble == Ensemble.ZERO_NOISE
    tested = (COHERENT,) if quiet else (COHERENT, "power")
    kept = [index for index, (*_, statistic) in enumerate(frame.residual_names) if statistic in tested]
    coherent = np.array([frame.residual_names[index][2] == COHERENT for index in kept], bool)
    names = [
        COHERENT if flag else "power {} {}".format(*frame.residual_names[i])
        for i, flag in zip(kept, coherent, strict=True)
    ]
    own, closure = (
        np.where(coherent, values[:, kept] * np.abs(values[:, kept]), values[:, kept])
        for values in (frame.residuals, pair.reference_residuals)
    )
    if quiet:
        error = np.full_like(own, BEST_FIT_SCATTER)
        gap = Gap(names, own - closure, error, error**2, np.ones_like(own))
        table = worst_recovery(pair, gap, strata, criteria.residual_snr**2).assign(clusters=np.nan)
    else:
        n, mean, se, clusters = each_stratum(clustered_mean, own - closure, frame, strata)
        limits = np.tile(np.where(coherent, criteria.residual_snr**2, criteria.residual_power), len(strata))
        tests = against_tolerance(mean, se, clusters, limits, criteria.tail)
        table = pd.DataFrame(cells(frame, strata, names) | {"n": n, "place": ""} | tests)
        table["failed"] += len(pair.reference.doubtful_injections)
    table = table[table.n > 0]
    return table.assign(finding=[_finding(row, pair.reference.design.name) for row in table.itertuples()])
