"""Which recoveries get a corner plot. The pipeline stages only their posteriors for REPORT."""

from pathlib import Path

import pandas as pd

from chirpcheck.artifacts.paths import table_path

MOST_SHOWN = 4
RECOVERIES_PER_PLOT = 100


def worst_recoveries(recoveries: pd.DataFrame) -> pd.DataFrame:
    """Those whose posterior mean lies farthest from the truth, from different arms where there are several."""
    ranked = recoveries.dropna(subset="posterior").sort_values("worst_z", ascending=False, kind="stable")
    ranked = ranked.drop_duplicates("posterior")
    count = min(MOST_SHOWN, max(ranked.arm.nunique(), 2, len(ranked) // RECOVERIES_PER_PLOT))
    return ranked.iloc[ranked.groupby("arm").cumcount().to_numpy().argsort(kind="stable")[:count]]


def shown_posteriors(root: Path) -> list[Path]:
    return [Path(path) for path in worst_recoveries(pd.read_parquet(table_path(root, "recoveries"))).posterior]
