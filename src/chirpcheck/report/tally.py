"""An arm's verdicts in brief, in one way for the terminal and the page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from chirpcheck.assess.parameters import ALL
from chirpcheck.assess.verdicts.phrases import SIGNED_TESTS, TESTS, left_over, size

Row = Mapping[str, Any]
NOT_ASKED = "not tested"


def tally(verdicts: Iterable[Row]) -> dict[str, dict[str, Counter[str]]]:
    """By arm and test. A fail counts in any stratum; the rest count where they decide whether the arm passes."""
    counts: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for row in verdicts:
        if row["test"] in TESTS and (row["verdict"] == "fail" or (row["stratum"] == ALL and row["can_pass"])):
            counts[row["arm"]][TESTS[row["test"]]][row["verdict"]] += 1
    return counts


def worst_first(summary: Row) -> list[dict[str, Any]]:
    """The arms: those that fail, then those with failed recoveries, then the rest in the campaign's order."""
    leading = (*summary["failures"], *summary["verdicts"])
    failing = dict.fromkeys(row["arm"] for row in leading if row["verdict"] == "fail")
    places = {name: place for place, name in enumerate(failing)}
    return sorted(summary["arms"], key=lambda arm: (places.get(arm["arm"], len(places)), not arm["failed"]))


def recovered(arm: Row) -> str:
    return f"{arm['ok'] + arm['flagged']:,} of {arm['n'] - arm['not_selected']:,}"


def in_brief(row: Row, summary: Row) -> str:
    """How large a failed test's error is, and in how many recoveries."""
    if row["widths"] is None:
        return left_over(row) or str(row["finding"])
    side = (" low" if row["widths"] < 0 else " high") * (row["test"] in SIGNED_TESTS)
    cases = f" in {row['cases']:,} of {row['n']:,}" if row["test"] in ("gross", "outliers") else ""
    where = "" if row["stratum"] == ALL else f" for {row['stratum']}"
    return f"{size(row['parameter'], row['widths'], row['physical'], summary.get('units', {}))}{side}{cases}{where}"
