"""What the report is made from. Posteriors from another code come with no plan."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from chirpcheck.artifacts.paths import PLAN, table_path
from chirpcheck.artifacts.summary import read_summary
from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.parameters import ALL, DERIVED, LIKELIHOOD, SKY
from chirpcheck.assess.tables import SCHEMAS

MOST_ARMS = 60
"""The arms that get figures and details. The CSV files hold every one."""
SEVERITY = {"fail": 0, "inconclusive": 1, "pass": 2}
SHIFT_TESTS = ("bias", "contrast", "shift")
"""Their estimates are all errors in posterior widths."""


@dataclass(frozen=True)
class Content:
    root: Path
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    plan: dict[str, Any] | None

    @classmethod
    def read(cls, root: Path) -> Self:
        plan = json.loads((root / PLAN).read_bytes()) if (root / PLAN).exists() else None
        if plan:
            del plan["units"]
        tables = {name: pd.read_parquet(table_path(root, name)) for name in SCHEMAS}
        return cls(root, read_summary(root), tables, plan)

    @cached_property
    def arms(self) -> dict[str, dict[str, Any]]:
        """Those that fail come first, the worst of them at the top."""
        failing = dict.fromkeys(row["arm"] for row in self.summary["verdicts"] if row["verdict"] == "fail")
        places = {name: place for place, name in enumerate(failing)}
        ordered = sorted(self.summary["arms"], key=lambda arm: (places.get(arm["arm"], len(places)), not arm["failed"]))
        return {arm["arm"]: arm for arm in ordered[:MOST_ARMS]}

    @property
    def is_event(self) -> bool:
        """A real event that no test faults, and so has no verdict."""
        return (
            all(arm["ensemble"] == Ensemble.EVENT for arm in self.arms.values()) and self.summary["verdict"] != "fail"
        )

    @property
    def noiseless(self) -> list[str]:
        return [name for name, arm in self.arms.items() if arm["ensemble"] == Ensemble.ZERO_NOISE]

    @cached_property
    def parameters(self) -> list[str]:
        found = {name for table in ("estimates", "bias", "coverage") for name in self.tables[table].parameter.unique()}
        order = [*DERIVED, *sorted(found - {*DERIVED, SKY, LIKELIHOOD}), SKY, LIKELIHOOD]
        return [name for name in order if name in found]

    def by_arm(self, table: pd.DataFrame, most: int = MOST_ARMS) -> dict[str, pd.DataFrame]:
        groups = dict(iter(table.groupby("arm", sort=False)))
        return dict([(arm, groups[arm]) for arm in self.arms if arm in groups][:most])

    def comparable(self, table: pd.DataFrame) -> pd.DataFrame:
        """Without the rows whose truth means something else than the posterior does, which would swamp a figure."""
        verdicts = self.whole("verdicts")
        withheld = verdicts[verdicts.reason.str.startswith("Withheld")]
        cells = set(zip(withheld.arm, withheld.parameter, strict=True))
        is_withheld = np.array([cell in cells for cell in zip(table.arm, table.parameter, strict=True)], bool)
        return table[~is_withheld & (table.parameter != LIKELIHOOD)]

    def whole(self, name: str) -> pd.DataFrame:
        """A table's rows for whole arms."""
        return self.tables[name][self.tables[name].stratum == ALL]

    def judged(self, table: pd.DataFrame, *tests: str) -> pd.DataFrame:
        """The table with the `verdict`, `tolerance` and `estimate` of the first of these tests that judged each row."""
        keys = ["arm", "parameter", *(["reference"] if "reference" in table else [])]
        verdicts = self.whole("verdicts")
        verdicts = verdicts[verdicts.test.isin(tests) & verdicts.estimate.notna()].drop_duplicates(keys)
        columns = verdicts[[*keys, "verdict", "tolerance", "test", "estimate", "se"]].rename(
            columns={"se": "estimate_se"}
        )
        return table.merge(columns, on=keys, how="left")
