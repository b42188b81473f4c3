"""The recoveries and parameters that a corner plot, violins, a sky map or a table of estimates compares."""

from collections.abc import Sequence

import pandas as pd

from chirpcheck.assess.parameters import LIKELIHOOD
from chirpcheck.errors import InputError
from chirpcheck.report.choice import Choice
from chirpcheck.report.content import Content
from chirpcheck.report.shown import MOST_OVERLAID, Case, Overlay, finished, overlays

USUAL = ("chirp_mass", "mass_ratio", "chi_eff", "luminosity_distance")


def chosen_recoveries(choice: Choice) -> pd.DataFrame:
    rows = choice.content.table("recoveries")
    rows = finished(rows, choice.arms if choice.are_arms_given else rows.arm.unique())
    for column, value in (("injection", choice.injection), ("repeat", choice.repeat)):
        if value is not None and len(rows):
            if value not in (known := set(rows[column])):
                advice = f"Those that have one lie between {min(known)} and {max(known)}."
                raise InputError(f"There is no posterior for {column} {value}", advice)
            rows = rows[rows[column] == value]
    return rows


def chosen_overlays(choice: Choice) -> list[Overlay]:
    content, rows = choice.content, chosen_recoveries(choice)
    if not choice.are_arms_given:
        return overlays(content.table("arms"), content.table("closure_contrasts"), rows)
    if len(choice.arms) > MOST_OVERLAID:
        raise InputError(f"At most {MOST_OVERLAID} arms can be shown together", "Name fewer.")
    # A case that every arm finished comes first.
    rows = rows.iloc[(-rows.groupby(["injection", "repeat"]).arm.transform("size")).argsort(kind="stable")]
    return [Overlay(tuple(choice.arms), (row.injection, row.repeat), row.arm) for row in rows.head(1).itertuples()]


def label_of(choice: Choice, arm: str) -> str:
    return choice.arms.get(arm, arm)


def case_words(content: Content, case: Case) -> str:
    """Empty where the campaign has only one."""
    counts = content.table("recoveries")[["injection", "repeat"]].nunique()
    return ", ".join(f"{word} {index}" for word, index in zip(counts.index, case, strict=True) if counts[word] > 1)


def estimates_of(content: Content, arms: Sequence[str], cases: Sequence[Case]) -> pd.DataFrame:
    """A withheld parameter has no truth here."""
    table = content.table("estimates")
    table = table[table.injection.isin([injection for injection, _ in cases]) & table.arm.isin(arms)]
    table = table[pd.MultiIndex.from_frame(table[["injection", "repeat"]]).isin(cases)]
    is_comparable = table.index.isin(content.without_withheld(table).index)
    return table.assign(truth=table.truth.where(is_comparable), z=table.z.where(is_comparable))


def shared_parameters(choice: Choice, overlay: Overlay) -> list[str]:
    """Those that the user chose, or else all that mean the same in every arm."""
    content = choice.content
    present = estimates_of(content, overlay.arms, [overlay.case]).parameter.value_counts()
    withheld = {name: arm for arm, name in sorted(content.withheld) if arm in overlay.arms and len(overlay.arms) > 1}
    for name in choice.parameters:
        if name not in present:
            raise InputError(f"These arms have no samples of {name}", f"Choose from: {', '.join(present.index)}.")
        if name in withheld:
            reason = f"{name} means something else in {withheld[name]} than in the other arms"
            raise InputError(reason, "Leave it out, or show one arm at a time.")
    usable = present.drop([LIKELIHOOD, *withheld], errors="ignore")
    return list(choice.parameters) or choice.ordered(usable.index[usable == usable.max()])


def telling_parameters(choice: Choice, overlay: Overlay) -> list[str]:
    """Those that the user chose, or else the usual ones and the one that is farthest off."""
    names = shared_parameters(choice, overlay)
    if choice.parameters:
        return names
    verdicts = choice.content.summary["verdicts"]
    failing = [row["parameter"] for row in verdicts if row["arm"] == overlay.worst and row["verdict"] == "fail"]
    rows = estimates_of(choice.content, [overlay.worst], [overlay.case]).dropna(subset="z")
    worst = [name for name in (*failing, *rows.sort_values("z", key=abs, ascending=False).parameter) if name in names]
    ranked = dict.fromkeys(name for name in (*worst[:1], *USUAL, *names) if name in names)
    return choice.ordered(list(ranked)[: len(USUAL)])
