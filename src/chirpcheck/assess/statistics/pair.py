"""Two arms side by side, on the injections and repeats that both finished."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from chirpcheck.assess.design import Ensemble
from chirpcheck.assess.frame import Frame
from chirpcheck.assess.measure.marginal import wrap
from chirpcheck.assess.statistics.intervals import Ints, in_widths
from chirpcheck.numerics.arrays import Real

MONTE_CARLO_FACTOR = 1.5
"""Nested sampling's estimates scatter more than those of as many independent samples."""


def _places(names: Sequence[Any], among: Sequence[Any]) -> Ints:
    index = {name: place for place, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], int)


def _units(frame: Frame) -> list[tuple[int, int]]:
    return list(zip(frame.finished.injection, frame.finished["repeat"], strict=True))


class Pair:
    """Every array has the arm's rows and columns, with NaN wherever the reference has no value."""

    def __init__(self, arm: Frame, reference: Frame) -> None:
        self.arm, self.reference = arm, reference
        self._rows = _places(_units(arm), _units(reference))
        self._columns = _places(arm.parameters, reference.parameters)

    def aligned(self, values: Real, columns: Ints | None = None) -> Real:
        """The reference's values in the arm's layout. A missing place, -1, picks the padding."""
        padded = np.pad(values, (0, 1), constant_values=np.nan)
        return padded[np.ix_(self._rows, self._columns if columns is None else columns)]

    @property
    def shares_noise(self) -> bool:
        arm, reference = self.arm.design, self.reference.design
        alike = (arm.ensemble == Ensemble.ZERO_NOISE) == (reference.ensemble == Ensemble.ZERO_NOISE)
        return alike and arm.paired and reference.paired

    @cached_property
    def difference(self) -> Real:
        """Of the errors, which with equal truths is that of the posterior means."""
        moved = np.nan_to_num(self.arm["truth"] - self.aligned(self.reference["truth"]))
        return wrap(self.arm["mean"] - self.aligned(self.reference["mean"]) - moved, self.arm.periods)

    @cached_property
    def reference_sd(self) -> Real:
        return self.aligned(self.reference["sd"])

    @cached_property
    def multimodal(self) -> Real:
        return (self.arm["multimodal"] == 1) | (self.aligned(self.reference["multimodal"]) == 1)

    @cached_property
    def z(self) -> Real:
        return np.where(self.multimodal, np.nan, in_widths(self.difference, self.reference_sd))

    def covered_change(self, level: float) -> Real:
        """1 where only the arm covers the truth, -1 where only the reference does."""
        return self.arm.covered(level) - self.aligned(self.reference.covered(level))

    @cached_property
    def reference_residuals(self) -> Real:
        return self.aligned(self.reference.residuals, _places(self.arm.residual_names, self.reference.residual_names))

    def standardised(self, scale: Real) -> tuple[Real, Real]:
        """The difference in units of `scale`, and its Monte Carlo error, to which the scale's own error adds."""
        arm_ess = self.arm.finished[["ess"]].to_numpy(float)
        reference_ess = self.aligned(self.reference.finished[["ess"]].to_numpy(float), np.array([0]))
        z = in_widths(self.difference, scale)
        of_means = in_widths(self.arm["sd"] ** 2 / arm_ess + self.reference_sd**2 / reference_ess, scale**2)
        return z, MONTE_CARLO_FACTOR * np.sqrt(of_means + z**2 / (2 * np.minimum(arm_ess, reference_ess)))

    def shift(self) -> tuple[Real, Real]:
        """A zero-noise shift in the reference's widths; in the arm's own, where it widens to allow for the error."""
        z, error = self.standardised(self.arm["sd"] if self.arm.design.allows_for_draws else self.reference_sd)
        return np.where(self.multimodal, np.nan, z), error

    def disagreement(self) -> tuple[Real, Real]:
        """Between two samplers on one posterior. A lost mode moves the mean, so multimodal posteriors count here."""
        z, error = self.standardised(np.maximum(self.arm["sd"], self.reference_sd))
        return np.where(self.multimodal & np.isfinite(self.arm.periods), np.nan, z), error
