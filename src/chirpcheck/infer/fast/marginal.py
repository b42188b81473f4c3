"""The fast likelihood: marginalised over extrinsic parameters, with a way to draw them again."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.extrinsic_sum import Sums, marginalise
from chirpcheck.infer.fast.filters import Filtered, Filters
from chirpcheck.infer.fast.loud_sum import Dice, marginalise_loud
from chirpcheck.infer.fast.phases import Phases
from chirpcheck.infer.fast.pool import Pool, PoolSpace
from chirpcheck.infer.likelihood.amplitude import draw_amplitudes
from chirpcheck.infer.likelihood.distance import distance_table
from chirpcheck.infer.sampling.proposal import Drawable
from chirpcheck.numerics.arrays import Columns, Real, take
from chirpcheck.physics.priors import gps_times, log_placement_weight, wrapped

CUT = 12.0
"""A point this far below a binary's best, in log weight, adds nothing to its sum."""


@dataclass(frozen=True)
class Evaluation:
    columns: Columns
    pool: Pool
    starts: NDArray[np.int64]
    sums: Sums
    phase_offsets: Real
    psi_shifts: Real

    def pool_indices(self) -> NDArray[np.int64]:
        """Of each entry of the sums' `log_shares`."""
        return self.starts[:, None] + np.arange(self.sums.log_shares.shape[1])


class FastLikelihood:
    """`filters` were made for the likelihood tempered to this `power`, in which the signal has this `snr`."""

    def __init__(self, filters: Filters, snr: float, power: float) -> None:
        self.power = power
        self.filters, self.problem = filters, filters.problem
        self.harmonics = filters.binning.harmonics
        self.space = PoolSpace(filters, filters.grid.lead)
        phase = self.problem.priors["phase"]
        self.table = distance_table(
            self.problem.priors["luminosity_distance"], len(self.harmonics.orders) == 1 and not phase.is_fixed
        )
        # The likelihood's width in phase is 1 / (2 SNR), and three widths to a step leave little noise in the sum.
        count = 1 if phase.is_fixed or self.table.phase_averaged or filters.loud else 16 * int(max(snr, 8) / 4 + 1)
        self._phases = Phases.grid(self.harmonics.orders, count)

    def in_frame_of(self, detector: int) -> Self:
        other = copy(self)
        other.space = PoolSpace(self.filters, detector)
        return other

    def pool(self, proposal: Drawable, size: int) -> Pool:
        return Pool(self.filters, self.space, proposal, size)

    def __call__(self, columns: Columns, pool: Pool, points: int, cut: float = CUT) -> Evaluation:
        rng, prior = self.problem.rng, self.problem.priors["phase"]
        count = len(next(iter(columns.values())))
        # Each binary's phase grid starts at a random place, so the sum is unbiased and the draws are continuous.
        offsets = prior.rescale(rng.random(count)) * (not self.table.phase_averaged)
        blocks = len(pool) // points
        starts, uniforms = points * ((rng.integers(blocks) + np.arange(count)) % blocks), rng.random((count, 3))
        fixed = self.filters.grid, self._phases, self.table, cut
        kernel: Callable[..., None] = marginalise
        if self.filters.loud:
            kernel = partial(marginalise_loud, Dice.throw(len(pool), rng))

        def summed(block: Filtered) -> tuple[NDArray[Any], ...]:
            sums, rows = Sums.empty(len(block.series), points), block.rows
            kernel(block.series, block.gram, block.whitener, pool.points, starts[rows], uniforms[rows], *fixed, sums)
            return *sums, block.psi_shifts

        *sums, psi_shifts = map(
            np.concatenate, zip(*self.filters.map(summed, columns | {"phase": offsets}), strict=True)
        )
        return Evaluation(columns, pool, starts, Sums(*sums), offsets, psi_shifts)

    def draw(self, evaluation: Evaluation) -> tuple[Columns, Real, Real]:
        """Every parameter of each binary, the fast log likelihood there, and the draw's own log weight.

        That weight is near 0. It trades the table and the uniform time for the user's priors.
        """
        sums, priors, rng = evaluation.sums, self.problem.priors, self.problem.rng
        amplitudes = draw_amplitudes(sums.rho, sums.norm, self.table, priors, self.harmonics.orders[0], rng)
        times, log_weight = gps_times(priors, sums.time * self.filters.step), amplitudes.log_weight
        phases = evaluation.phase_offsets + sums.phase
        phases = phases if priors["phase"].is_fixed else wrapped(phases, priors["phase"])
        drawn = (
            take(evaluation.pool.columns, sums.point) | {"geocent_time": times, "phase": phases} | amplitudes.columns
        )
        if evaluation.psi_shifts.any():
            drawn["psi"] = wrapped(drawn["psi"] + evaluation.psi_shifts, priors["psi"])
        return evaluation.columns | drawn, amplitudes.log_likelihood, log_weight + log_placement_weight(priors, drawn)
