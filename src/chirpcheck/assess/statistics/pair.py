"""Two arms side by side, on the injections and repeats that both finished."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chirpcheck.assess.frame import Frame
from chirpcheck.assess.measure.marginal import wrap
from chirpcheck.assess.statistics.intervals import Ints, in_widths
from chirpcheck.assess.statistics.strata import Stratum, counts
from chirpcheck.numerics.arrays import Real
from chirpcheck.numerics.monte_carlo import MEAN_SCATTER


def _places(names: Sequence[Any], among: Sequence[Any]) -> Ints:
    index = {name: place for place, name in enumerate(among)}
    return np.array([index.get(name, -1) for name in names], int)


class Pair:
    """Every array has the arm's rows and columns, with NaN wherever the reference has no value."""

    def __init__(self, arm: Frame, reference: Frame, left_out: NDArray[np.bool_] | bool = False) -> None:
        self.arm, self.reference = arm, reference
        self._rows = np.where(left_out, -1, _places(arm.finished_units, reference.finished_units))
        self._columns = _places(arm.parameters, reference.parameters)
        self.shares_noise = arm.design.shares_noise_with(reference.design)
        self.is_comparable = arm.design.is_comparable_with(reference.design)
        self.withheld = {**reference.design.withheld, **arm.design.withheld}

    def rows_of(self, values: NDArray[Any]) -> Real:
        """The reference's values in the arm's order of recoveries."""
        ordered, shared = np.full((len(self._rows), *values.shape[1:]), np.nan), self._rows >= 0
        ordered[shared] = values[self._rows[shared]]
        return ordered

    def aligned(self, values: Real, columns: Ints | None = None) -> Real:
        """The reference's values in the arm's layout. A missing column, -1, picks the padding."""
        padded = np.hstack([self.rows_of(values), np.full((len(self._rows), 1), np.nan)])
        return padded[:, self._columns if columns is None else columns]

    def counted(self, strata: Sequence[Stratum], names: Sequence[str]) -> Ints:
        """For each cell, the recoveries that both arms finished."""
        return np.repeat(counts(self._rows[:, None] >= 0, strata), len(names))

    @cached_property
    def ess(self) -> tuple[Real, Real]:
        """The arm's and the reference's, each as a column."""
        return self.arm.ess[:, None], self.rows_of(self.reference.ess)[:, None]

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
        (arm_ess, reference_ess), z = self.ess, in_widths(self.difference, scale)
        of_means = in_widths(self.arm["sd"] ** 2 / arm_ess + self.reference_sd**2 / reference_ess, scale**2)
        return z, MEAN_SCATTER * np.sqrt(of_means + z**2 / (2 * np.minimum(arm_ess, reference_ess)))

    def shift(self) -> tuple[Real, Real]:
        """A zero-noise shift in the reference's widths; in the arm's own, where it widens to allow for the error."""
        z, error = self.standardised(self.arm["sd"] if self.arm.design.allows_for_draws else self.reference_sd)
        return np.where(self.multimodal, np.nan, z), error

    def disagreement(self) -> tuple[Real, Real]:
        """Between two samplers on one posterior. A lost mode moves the mean, so multimodal posteriors count here."""
        z, error = self.standardised(np.maximum(self.arm["sd"], self.reference_sd))
        return np.where(self.multimodal & np.isfinite(self.arm.periods), np.nan, z), error
