"""What a figure or a LaTeX table is to show: its arms, parameters, recovery and width."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from chirpcheck.errors import InputError
from chirpcheck.physics.parameters import NEAR_ALIASES
from chirpcheck.report.content import Content
from chirpcheck.spelling import suggestion

COLUMN, PAGE = 3.375, 7.0
"""Inches, as in Physical Review."""
NARROWEST, WIDEST = 3.0, 20.0

Arms = str | Sequence[str] | Mapping[str, str]


def inches_of(width: str | float) -> float:
    try:
        inches = float({"column": COLUMN, "page": PAGE}.get(str(width), width))
    except ValueError:
        raise InputError(f"{width} is no width", "Give column, page or a number of inches.") from None
    if not NARROWEST <= inches <= WIDEST:
        raise InputError(f"A figure cannot be {inches:g} inches wide", f"Give {NARROWEST:g} to {WIDEST:g} inches.")
    return inches


def require_known(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            listed = f"Choose from: {', '.join(list(known)[:40])}."
            raise InputError(f"There is no {kind} {name}", suggestion(name, known, listed, NEAR_ALIASES))


@dataclass(frozen=True)
class Choice:
    content: Content
    arms: Mapping[str, str]
    """Each arm's name and its label, in order."""
    are_arms_given: bool = False
    parameters: tuple[str, ...] = ()
    """Empty for a figure's own choice."""
    injection: int | None = None
    repeat: int | None = None
    width: float | None = None
    """By default a column's, or a page's where the panels need it."""

    @classmethod
    def of(
        cls,
        content: Content,
        arms: Arms = (),
        parameters: str | Sequence[str] = (),
        injection: int | None = None,
        repeat: int | None = None,
        width: str | float | None = None,
    ) -> Self:
        arms, parameters = ([names] if isinstance(names, str) else names for names in (arms, parameters))  # type: ignore[assignment]
        require_known("arm", arms, [arm["arm"] for arm in content.summary["arms"]])
        require_known("parameter", parameters, content.parameters)
        labels = arms if arms and isinstance(arms, Mapping) else {name: name for name in arms or content.arms}
        inches = None if width is None else inches_of(width)
        return cls(content, labels, bool(arms), tuple(dict.fromkeys(parameters)), injection, repeat, inches)

    @property
    def narrowing(self) -> str:
        """For a message that says that there is nothing to show."""
        return " for these arms and parameters" if self.are_arms_given or self.parameters else ""

    def require_every_recovery(self, subject: str) -> None:
        if (self.injection, self.repeat) != (None, None):
            raise InputError(f"{subject} sums up every recovery", "Name no injection or repeat.")

    def title(self, arm: str) -> str:
        """A campaign's only arm needs none, unless it was given a label."""
        return "" if len(self.content.summary["arms"]) == 1 and self.arms[arm] == arm else self.arms[arm]

    def ordered(self, parameters: Collection[str]) -> list[str]:
        present = set(parameters)
        return [name for name in self.parameters or self.content.parameters if name in present]

    def by_arm(self, table: pd.DataFrame, most: int | None = None) -> dict[str, pd.DataFrame]:
        """The chosen rows of the first `most` arms that have any."""
        if self.parameters and "parameter" in table:
            table = table[table.parameter.isin(self.parameters)]
        groups = dict(iter(table[table.arm.isin(self.arms)].groupby("arm", sort=False)))
        return dict([(arm, groups[arm]) for arm in self.arms if arm in groups][:most])
