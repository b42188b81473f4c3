"""Matched-filter series for whole batches of binaries."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chirpcheck.infer.fast.arrival import TimeGrid, overlaps, search_statistics, whiteners
from chirpcheck.infer.fast.binning import Binning
from chirpcheck.infer.problem import Problem
from chirpcheck.numerics.arrays import Columns, Complex, Real, Single, take
from chirpcheck.physics.conversions import waveform_parameters
from chirpcheck.physics.network import EARTH_LIGHT_SECONDS
from chirpcheck.physics.priors import is_periodic
from chirpcheck.runtime.cores import Result

SEARCH_SNR = 6.0
"""The search's overlaps are coarse. With weak components damped less than for this SNR, it would climb their errors."""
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
    """For geocentric times in `window` (GPS), on a grid that is fine enough for a signal with these SNRs.

    With no SNRs the grid is the coarse one of the search.
    """

    def __init__(
        self, problem: Problem, binning: Binning, spectrum: Real, window: tuple[float, float], snrs: Real | None = None
    ) -> None:
        self.problem, self.binning = problem, binning
        frequencies = binning.observation.frequencies
        bandwidth = float(np.sqrt(spectrum @ (frequencies - spectrum @ frequencies) ** 2))
        coarse = min(0.3 / (2 * np.pi * bandwidth), 2e-3)
        stride, splits, lead = 1, 1, 0
        self._squared_snr = SEARCH_SNR**2 if snrs is None else max(float(snrs @ snrs), 25.0)
        if snrs is not None:
            # Cubic interpolation errs by 3/128 (2 pi f step)^4, which must stay below 0.1 in log likelihood.
            fine = (0.1 / (3 / 128 * max(float(snrs @ snrs), 100) * (spectrum @ frequencies**4))) ** 0.25 / (2 * np.pi)
            stride, lead = int(np.ceil(coarse / fine)), int(snrs.argmax())
            splits = int(np.clip(coarse * 2 * np.pi * bandwidth * snrs[lead], 2, 64))
            splits *= 2 if len(binning.harmonics.orders) > 1 else 1
        self.step = coarse / stride
        light = problem.network.light_times(lead)
        margin = EARTH_LIGHT_SECONDS + 4 * coarse
        reach = (light / coarse + 1).astype(np.int64)
        self.origin, self.window = window[0] - margin, window
        self.grid = TimeGrid(
            margin / self.step, (window[1] - window[0] + margin) / self.step, stride, splits, lead, reach
        )
        times: Real = np.arange(int(self.grid.latest + self.grid.earliest) + 1, dtype=float) * self.step
        self._filter_weights = binning.filter_weights(window[0] - problem.analysis.segment.start_time - margin + times)
        self._overlap_weights = binning.overlap_weights()
        self._bases = problem.exact.splines.bases(binning.nodes)
        harmonics = binning.harmonics
        self._turns = harmonics.precessing and 2 in harmonics.orders and is_periodic(problem.priors["psi"], np.pi)
        shape = (len(light), len(harmonics.orders), harmonics.polarisations, len(times))
        self._series = np.empty((int(np.clip(BLOCK_BYTES / 8 / np.prod(shape), 32, 256)), *shape), np.complex64)

    def gps_times(self, steps: Real) -> Real:
        return np.clip(self.window[0] + (steps - self.grid.earliest) * self.step, *self.window)

    def map(self, use: Callable[[Filtered], Result], columns: Columns) -> list[Result]:
        """`use` on each block of these binaries. A block's series are overwritten by the next."""
        source = waveform_parameters(columns, self.problem.analysis.cosmology)

        def block(rows: slice) -> Result:
            ratios = self._ratios(take(source, rows))
            shifts = self._turn(ratios)
            series = self._series[: len(ratios)]
            np.matmul(np.moveaxis(ratios, 0, 3), self._filter_weights[:, :, None], out=np.moveaxis(series, 0, 3))
            gram = overlaps(ratios, self._overlap_weights)
            whitener = whiteners(gram, self._squared_snr)
            return use(Filtered(rows, series.reshape(*gram.shape[:3], -1), gram, whitener, shifts))

        return self.problem.exact.cores.map(block, len(source["mass_1"]), len(self._series))

    def _ratios(self, source: Columns) -> Single:
        ratios = self.binning.ratios(source)[:, None].astype(np.complex64)
        if (phases := source.get("phase")) is not None and phases.any():
            ratios *= np.exp(1j * np.outer(phases, self.binning.harmonics.orders))[:, None, :, None, None]
        ratios[np.isnan(ratios[:, 0, 0, 0, 0])] = 0
        if self._bases:
            return (
                ratios * self.problem.exact.splines.factors(source, self._bases).astype(np.complex64)[:, :, None, None]
            )
        return ratios

    def _turn(self, ratios: Single) -> Real:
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

    def scores(self, columns: Columns) -> tuple[Real, Real]:
        """The coincident score of each binary, and each detector's own."""
        parts = self.map(lambda block: search_statistics(block.series, block.whitener, self.grid), columns)
        best, singles = (np.nan_to_num(np.concatenate(values)) for values in zip(*parts, strict=True))
        return best, singles
