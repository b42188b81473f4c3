"""Parameters' symbols and units, for a figure or for LaTeX. A campaign's own are users' text, and so are checked."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from chirpcheck.assess.parameters import LIKELIHOOD, SKY
from chirpcheck.physics.parameters import REGISTRY, Parameter

OTHERS = {LIKELIHOOD: r"$\ln\,\mathcal{L}$", SKY: "Sky"}
MILLISECONDS = 1e3
MATHEMATICS = re.compile(r"\$([^$]+)\$")


@cache
def can_be_drawn(formula: str) -> bool:
    from matplotlib.mathtext import MathTextParser

    try:
        MathTextParser("path").parse(f"${formula}$")
    except (ValueError, RecursionError):
        return False
    return formula.isprintable()


@dataclass(frozen=True)
class Symbols:
    registry: Mapping[str, Parameter]
    words: Callable[[str], str]
    """Makes text safe where it is going."""
    formula: Callable[[str], str | None]
    """Gives what may stand between dollar signs there, or None."""

    def _checked(self, label: str) -> str | None:
        parts = MATHEMATICS.split(label)
        safe = [self.formula(part) if index % 2 else self.words(part) for index, part in enumerate(parts)]
        return None if None in safe else "$".join(safe)  # type: ignore[arg-type]

    def symbol(self, name: str) -> str:
        """Another code's parameter goes by its name, and so does one whose label is no mathematics."""
        if name in REGISTRY or name not in self.registry:
            return REGISTRY[name].label if name in REGISTRY else OTHERS.get(name) or self.words(name)
        return self._checked(self.registry[name].label) or self.words(name)

    def is_time(self, name: str) -> bool:
        """A GPS time, which is shown in milliseconds from a nearby origin."""
        return name in self.registry and self.registry[name].group == "time"

    def unit(self, name: str) -> str:
        unit = "ms" if self.is_time(name) else self.registry[name].unit if name in self.registry else ""
        return unit if name in REGISTRY else self._checked(unit) or self.words(unit)


def with_unit(label: str, unit: str) -> str:
    return f"{label} [{unit}]" if unit else label
