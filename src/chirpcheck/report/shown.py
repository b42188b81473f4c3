"""Which posteriors are drawn together. The pipeline stages only these for REPORT."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from chirpcheck.artifacts.paths import table_path
from chirpcheck.assess.design import Ensemble

MOST_OVERLAID, MOST_CASES, MOST_CORNERS = 6, 10, 4
RECOVERIES_PER_CORNER = 200

Case = tuple[int, int]
"""An injection and a repeat."""


@dataclass(frozen=True)
class Overlay:
    arms: tuple[str, ...]
    """The first is the one that the others are judged against."""
    case: Case
    worst: str
    """The arm that lies farthest from the truth in this case."""


def families(arms: pd.DataFrame, contrasts: pd.DataFrame) -> dict[str, str]:
    """For each arm, the first of the arms that share its truths and its noise."""
    unpaired = set(contrasts.arm[~contrasts.paired.astype(bool)])
    closures = dict(arms.loc[arms.closure.notna() & ~arms.arm.isin(unpaired), ["arm", "closure"]].to_numpy())
    if (arms.ensemble == Ensemble.EVENT).all():
        return dict.fromkeys(arms.arm, arms.arm.iloc[0])
    firsts = {name: name for name in arms.arm}
    for _ in closures:  # a closure arm may have one of its own
        firsts = {name: closures.get(first, first) for name, first in firsts.items()}
    return firsts


def finished(recoveries: pd.DataFrame, arms: Collection[str]) -> pd.DataFrame:
    """Those that have a posterior, the farthest from the truth first."""
    rows = recoveries[recoveries.status.isin(("ok", "flagged")) & recoveries.arm.isin(arms)]
    return rows.sort_values("worst_z", ascending=False, kind="stable")


def overlays(arms: pd.DataFrame, contrasts: pd.DataFrame, recoveries: pd.DataFrame) -> list[Overlay]:
    """The worst recoveries, from different families where there are several, each with the arms on its noise."""
    firsts, failing = families(arms, contrasts), set(arms.arm[arms.verdict == "fail"])
    ranked = finished(recoveries, firsts)
    ranked = ranked.assign(family=ranked.arm.map(firsts)).sort_values(
        "arm", key=lambda names: ~names.isin(failing), kind="stable"
    )
    count = min(MOST_CORNERS, max(ranked.family.nunique(), len(ranked) // RECOVERIES_PER_CORNER))
    ranked = ranked.drop_duplicates(["family", "injection", "repeat"])
    found = []
    for row in ranked.iloc[ranked.groupby("family").cumcount().to_numpy().argsort(kind="stable")[:count]].itertuples():
        family = sorted((name for name in firsts if firsts[name] == row.family), key=lambda name: name != row.family)
        kept = sorted(family, key=lambda name: (name not in (row.family, row.arm), name not in failing))[:MOST_OVERLAID]
        found.append(Overlay(tuple(name for name in family if name in kept), (row.injection, row.repeat), row.arm))
    return found


def cases_beside(overlay: Overlay, recoveries: pd.DataFrame, most: int = MOST_CASES) -> list[Case]:
    """The overlay's own case and the first others, one repeat of each injection before any second."""
    rows = finished(recoveries, overlay.arms).drop_duplicates(["injection", "repeat"])
    first = rows.sort_values(["repeat", "injection"]).head(most)
    return sorted(list(dict.fromkeys([overlay.case, *zip(first.injection, first["repeat"], strict=True)]))[:most])


def recoveries_of(recoveries: pd.DataFrame, arms: Sequence[str], cases: Sequence[Case]) -> pd.DataFrame:
    rows = finished(recoveries, arms)
    return rows[pd.MultiIndex.from_frame(rows[["injection", "repeat"]]).isin(cases)]


def shown_posteriors(root: Path) -> list[Path]:
    arms, contrasts, recoveries = (
        pd.read_parquet(table_path(root, name)) for name in ("arms", "closure_contrasts", "recoveries")
    )
    paths: set[str] = set()
    for index, overlay in enumerate(overlays(arms, contrasts, recoveries)):
        cases = [overlay.case] if index else cases_beside(overlay, recoveries)
        paths |= set(recoveries_of(recoveries, overlay.arms, cases).posterior)
    return sorted(map(Path, paths))
