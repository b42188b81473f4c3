"""The quantities that a prior's `Constraint` lines can bound."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from chirpcheck.physics.conversions import every_form


@dataclass(frozen=True)
class ConstrainedQuantities:
    """A PriorDict's conversion function. bilby's default gives masses only, and ignores a bound on anything else."""

    constrained: frozenset[str]
    fixed: Mapping[str, float]
    cosmology: str

    def __call__(self, sample: Mapping[str, Any]) -> dict[str, Any]:
        values = {**sample, **{name: value for name, value in self.fixed.items() if name not in sample}}
        return every_form(values, self.cosmology) if self.constrained else values
