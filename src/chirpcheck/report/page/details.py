"""The page's own tables, as plain rows for the template."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

from chirpcheck.artifacts.paths import INPUTS
from chirpcheck.assess.parameters import ALL
from chirpcheck.assess.verdicts.phrases import TESTS, listed
from chirpcheck.hashing import file_sha256
from chirpcheck.report.content import SEVERITY, Content
from chirpcheck.report.tally import in_brief, recovered, tally

Row = dict[str, Any]
MOST_ROWS = 50
MOST_VERDICTS = 1500
"""Shared among the arms."""
MOST_CHARACTERS = 30_000


def rows_of(table: pd.DataFrame) -> list[Row]:
    """With None for every missing value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _by_arm(content: Content, table: pd.DataFrame, most: int | None = None) -> dict[str, list[Row]]:
    table = table[table.arm.isin(content.arms)]
    grouped = defaultdict(list)
    for row in rows_of(table.groupby("arm").head(most) if most else table):
        grouped[row["arm"]].append(row)
    return grouped


def _test_counts(counts: Mapping[str, Counter[str]]) -> list[tuple[str, str, str]]:
    """For each test, its worst verdict, and how many of its figures have each."""
    ordered = {test: sorted(found, key=SEVERITY.__getitem__) for test, found in counts.items()}
    return [
        (test, ordered[test][0], ", ".join(f"{counts[test][verdict]} {verdict}" for verdict in ordered[test]))
        for test in TESTS.values()
        if test in ordered
    ]


def _largest_error(summary: Mapping[str, Any], arm: str) -> str:
    row = next((row for row in summary["failures"] if row["arm"] == arm and row["question"] == "parameters"), None)
    if row is None:
        return ""
    return f"{row['parameter']}: {in_brief(row, summary) if row['widths'] else TESTS.get(row['test'], row['test'])}"


def troubled(content: Content, status: str) -> list[Row]:
    table = content.table("recoveries")
    rows = rows_of(table[table.status == status].head(MOST_ROWS))
    return [row | {"truth": json.loads(row["failed_truth"] or "{}")} for row in rows]


def _figures(content: Content) -> dict[str, list[Row]]:
    keys, coverage = ["arm", "parameter"], content.whole("coverage")
    shares = (coverage.covered / coverage.n).groupby([coverage.arm, coverage.parameter]).agg(list).rename("coverage")
    contrasts = content.whole("closure_contrasts").set_index(keys)[["z_mean", "z_se", "z_rms", "width_ratio"]]
    table = content.whole("bias").set_index(keys).join(shares, how="outer").join(contrasts.add_prefix("contrast_"))
    return _by_arm(content, _in_order(content, content.without_withheld(table.reset_index())))


def _in_order(content: Content, table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("parameter", key=lambda names: names.map(content.parameters.index))


def _sampling(content: Content) -> dict[str, Row]:
    columns = ["ess", "exact_efficiency", "pareto_k", "likelihood_calls", "matched_filter_snr", "searched_area"]
    figures = content.table("recoveries").groupby("arm")[columns].agg(["min", "median", "max"])
    # A sampled rerun can leave an arm with no recovery.
    figures = _flat(figures.reindex(pd.Index(list(content.arms), name="arm")))
    return {row["arm"]: row for row in rows_of(figures.reset_index())}


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(["_".join(names) for names in table.columns], axis="columns")


def arm_details(content: Content) -> list[Row]:
    verdicts = content.table("verdicts")
    verdicts = verdicts[(verdicts.stratum == ALL) | (verdicts.verdict == "fail")]
    too_few = verdicts[verdicts.too_few].groupby("arm").test.unique()
    verdicts = verdicts[~verdicts.too_few]
    estimates = content.table("estimates")
    single = [name for name, arm in content.arms.items() if arm["n"] == 1]
    shifts = content.comparable(content.table("shifts")).sort_values("shift_sigma", key=abs, ascending=False)
    parts = {
        "figures": _figures(content),
        "verdicts": _by_arm(
            content,
            verdicts.sort_values("verdict", key=lambda v: v.map(SEVERITY), kind="stable"),
            max(MOST_VERDICTS // len(content.arms), 1),
        ),
        "estimates": _by_arm(content, _in_order(content, estimates[estimates.arm.isin(single)])),
        "shifts": _by_arm(content, shifts, MOST_ROWS),
        "strata": _by_arm(content, content.table("strata")),
        "unreached": _by_arm(content, content.table("unreached")),
    }
    sampling, totals = _sampling(content), verdicts.arm.value_counts()
    roles = content.table("recoveries").value_counts(["arm", "explored_by", "drawn_by"])
    counts = tally(content.summary["verdicts"])
    return [
        arm
        | {part: rows[name] for part, rows in parts.items()}
        | {"sampling": sampling[name], "verdict_count": totals.get(name, 0)}
        | {"recovered": recovered(arm), "largest_error": _largest_error(content.summary, name)}
        | {
            "tests": _test_counts(counts[name]),
            "too_few": listed((TESTS.get(test, test) for test in too_few.get(name, ())), len(TESTS)),
        }
        | {"samplers": list(roles[name].index) if name in roles else []}
        for name, arm in content.arms.items()
    ]


def provenance(content: Content) -> Row | None:
    """No clock time or host, so that equal results give an equal page. The store has those."""
    if content.plan is None:
        return None
    inputs = content.root / INPUTS
    files = sorted((inputs / "files").glob("*/*"), key=lambda path: path.name)
    campaign = (inputs / "campaign.yaml").read_text(encoding="utf-8")
    return {
        "lock": content.plan["lock_digest"],
        "sources": content.plan["source_digests"],
        "files": [(path.name, file_sha256(path)) for path in files[:MOST_ROWS]],
        "file_count": len(files),
        "prior": content.plan["declared"].get("prior", {}),
        "notes": content.plan["declared"].get("notes", []),
        "campaign": campaign[:MOST_CHARACTERS].splitlines(),
        "is_cut": len(campaign) > MOST_CHARACTERS,
    }
