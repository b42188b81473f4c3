"""Matched-filter series for whole batches of binaries."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.arrival import TimeGrid, overlaps, whiteners
from chirpcheck.infer.fast.binning import Binning, expanded
from chirpcheck.infer.fast.rotation import rotation_basis
from chirpcheck.infer.fast.windows import light_times
from chirpcheck.infer.problem import Problem
from chirpcheck.numerics.arrays import Columns, Complex, Real, Single, take
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.priors import is_periodic, support
from chirpcheck.runtime.cores import Result

SEARCH_SNR = 6.0
"""The search's overlaps are coarse. With weak components damped less than for this SNR, it would climb their errors."""
LOUD_SNR = 40.0
"""Above it, time and phase are found by Newton's method in double precision, and no longer on grids."""
LEAD_IN = 2
"""Steps of each series before its window, which interpolation needs."""
BLOCK_BYTES = 4e6
"""The series of a block of binaries stay in the processor's cache until the kernel has read them."""


@dataclass(frozen=True)
class Filtered:
    rows: slice
    series: Single
    gram: Complex
    whitener: Complex
    psi_shifts: Real
    """What to add to a point's polarisation angle, since each binary was turned to its principal axes."""


class Filters:
    """For arrivals within `windows`, on a grid that is fine enough for a signal with these SNRs.

    `windows` is (detector, earliest or latest), in seconds from the start of the prior on geocentric time. With no SNRs
    the grid is the coarse one of the search.
    """

    def __init__(
        self,
        problem: Problem,
        binning: Binning,
        spectrum: Real,
        windows: Real,
        snrs: Real | None = None,
        strain: Complex | None = None,
    ) -> None:
        self._rotation = None
        if problem.analysis.recover.rotation and snrs is not None:  # The search does without it.
            self._rotation = rotation_basis(problem.network, binning, spectrum)
            binning = binning.resolving(self._rotation.functions) if self._rotation else binning
        self._functions = self._rotation.functions(binning.nodes) if self._rotation else None
        self.problem, self.binning = problem, binning
        frequencies = binning.observation.frequencies
        bandwidth = float(np.sqrt(spectrum @ (frequencies - spectrum @ frequencies) ** 2))
        coarse = min(0.3 / (2 * np.pi * bandwidth), 2e-3)
        stride, splits, lead = 1, 2, 0
        self._squared_snr = SEARCH_SNR**2 if snrs is None else max(float(snrs @ snrs), 25.0)
        self.loud = self._squared_snr > LOUD_SNR**2 and not problem.priors["phase"].is_fixed
        if snrs is not None:
            # Cubic interpolation errs by 3/128 (2 pi f step)^4, which must stay below 0.1 in log likelihood.
            fine = (0.1 / (3 / 128 * max(float(snrs @ snrs), 100) * (spectrum @ frequencies**4))) ** 0.25 / (2 * np.pi)
            stride, lead = int(np.ceil(coarse / fine)), int(snrs.argmax())
            splits = int(np.clip(coarse * 2 * np.pi * bandwidth * snrs[lead], 2, 64))
            splits *= 2 if len(binning.harmonics.orders) > 1 else 1
        self.step = coarse / stride
        self.prior_times = support(problem.priors["geocent_time"])
        self.origins = windows[:, 0] - LEAD_IN * self.step
        offsets, light = self.origins[:, None] - self.origins, light_times(problem.network)
        reach = np.stack([np.floor((offsets - light) / coarse), np.ceil((offsets + light) / coarse)], axis=-1)
        bounds = (windows - self.origins[:, None]) / self.step
        span = float(np.ptp(self.prior_times)) / self.step
        self.grid = TimeGrid(span, stride, splits, lead, reach.astype(np.int64), bounds)
        times: Real = np.arange(stride * int(bounds.max() / stride + 1) + 4, dtype=float) * self.step
        # A log likelihood of SNR^2 / 2 is wanted to 0.01, which single precision gives only to an SNR of some hundreds.
        precision = np.complex128 if self.loud else np.complex64
        self._filter_weights = binning.filter_weights(
            binning.observation.strain if strain is None else strain,
            self.prior_times[0] - problem.analysis.segment.start_time + self.origins,
            times,
            precision,
        )
        self._overlap_weights = binning.overlap_weights()
        self._bases = problem.exact.splines.bases(binning.nodes)
        harmonics = binning.harmonics
        self._turns = harmonics.precessing and 2 in harmonics.orders and is_periodic(problem.priors["psi"], np.pi)
        functions = 1 if self._functions is None else self._functions.shape[1]
        shape = (len(light), len(harmonics.orders), functions * harmonics.polarisations, len(times))
        self._series = np.empty((int(np.clip(BLOCK_BYTES / 8 / np.prod(shape), 32, 256)), *shape), precision)

    def tempered(self, power: float, lead: int, windows: Real) -> Self:
        """The same filters at an inverse temperature, for arrivals that are also within these `windows`."""
        other = copy(self)
        bounds = np.clip((windows - self.origins[:, None]) / self.step, *self.grid.bounds.T[:, :, None])
        other.grid = self.grid._replace(lead=lead, bounds=bounds)
        other._filter_weights, other._overlap_weights = power * self._filter_weights, power * self._overlap_weights
        return other

    def patterns(self, ra: Real, dec: Real, psi: Real) -> NDArray[np.inexact]:
        """(direction, detector, function, polarisation). With the Earth at rest, the only function is 1."""
        still = np.stack(self.problem.network.patterns(ra, dec, psi), axis=-1)[:, :, None]
        return np.concatenate([still, self._rotation.coefficients(ra, dec, psi)], axis=2) if self._rotation else still

    def delays(self, ra: Real, dec: Real) -> Real:
        """(direction, detector): from a geocentric time to its place in each series, in steps."""
        return (self.problem.network.delays(ra, dec) - self.origins) / self.step

    def map(self, use: Callable[[Filtered], Result], columns: Columns) -> list[Result]:
        """`use` on each block of these binaries. A block's series are overwritten by the next."""
        source = waveform_parameters(columns, self.problem.analysis.cosmology)

        def block(rows: slice) -> Result:
            ratios = self._ratios(take(source, rows))
            shifts = self._turn(ratios)
            if self._functions is not None:
                ratios = expanded(ratios, self._functions)
            series = self._series[: len(ratios)]
            by_node = np.moveaxis(ratios.astype(series.dtype, copy=False), 0, 3)
            np.matmul(by_node, self._filter_weights[:, :, None], out=np.moveaxis(series, 0, 3))
            gram = overlaps(ratios, self._overlap_weights)
            whitener = whiteners(gram, self._squared_snr)
            return use(Filtered(rows, series.reshape(*gram.shape[:3], -1), gram, whitener, shifts))

        return self.problem.exact.cores.map(block, len(source["mass_1"]), len(self._series))

    def _ratios(self, source: Columns) -> Complex:
        ratios = self.binning.ratios(source)[:, None]
        if (phases := source.get("phase")) is not None and phases.any():
            ratios *= np.exp(1j * np.outer(phases, self.binning.harmonics.orders))[:, None, :, None, None]
        ratios[np.isnan(ratios[:, 0, 0, 0, 0])] = 0
        if self._bases:
            return ratios * self.problem.exact.splines.factors(source, self._bases)[:, :, None, None]
        return ratios

    def _turn(self, ratios: Complex) -> Real:
        """Turn each binary about the line of sight, so that the long axis of its (2, 2) ellipse is the plus axis.

        The data then ask for the same polarisation angle however the orbit precesses, and one proposal serves all.
        """
        if not self._turns:
            return np.zeros(len(ratios))
        order = self.binning.harmonics.orders.index(2)
        plus, cross = ratios[:, 0, order, 0], ratios[:, 0, order, 1]
        weights = self._overlap_weights[self.grid.lead, order, order].real
        turn = (
            np.arctan2(2 * (plus * cross.conj()).real @ weights, (np.abs(plus) ** 2 - np.abs(cross) ** 2) @ weights) / 2
        )
        cosine, sine = np.cos(turn)[:, None, None, None], np.sin(turn)[:, None, None, None]
        plus, cross = ratios[:, :, :, 0], ratios[:, :, :, 1]
        plus[:], cross[:] = cosine * plus + sine * cross, cosine * cross - sine * plus
        return np.asarray(-turn / 2, float)
