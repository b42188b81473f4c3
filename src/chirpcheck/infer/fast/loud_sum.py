"""The sum over extrinsic parameters for a loud signal, whose time and phase are too sharp for any grid.

For each sky point, Newton's method finds the time and phase of the coherent peak, and one draw from the Laplace
approximation there stands for both integrals. Its weight is exact, so the sum is as unbiased as the one on grids. The
peak is the network's own: under a wrong model it lies many widths from that of any one detector.
"""

import cmath
import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.arrival import TimeGrid, coarse_scores, supporting_scores
from chirpcheck.infer.fast.extrinsic_sum import (
    Points,
    Sums,
    add_up,
    allowed_times,
    by_order_difference,
    choose,
    project_match,
    project_power,
)
from chirpcheck.infer.fast.phases import Phases
from chirpcheck.infer.likelihood.distance import DistanceTable, log_integral, peak_log_likelihood
from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.numerics.compiled import compiled, inlined

NEWTON_STEPS = 6
PROBE = 0.5
"""The finite difference in time, in steps of the series."""
WIDENED = 1.1
"""Draws are this much wider than the peak's curvature says, which bounds their weights."""
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class Dice(NamedTuple):
    """Random numbers for each sky point."""

    normal: Real
    uniform: Real
    """Both (point, time or phase)."""

    @classmethod
    def throw(cls, points: int, rng: np.random.Generator) -> Self:
        return cls(rng.standard_normal((points, 2)), rng.random((points, 2)))


@inlined
def _at_phase(match: Complex, power: Complex, orders: NDArray[np.int64], phase: float,
              table: DistanceTable) -> tuple[float, float, float, float]:  # fmt: skip
    """rho, |h|, and the slope and curvature in phase of M/D - P/2D^2 at its best distance D; M = <d|h>, P = <h|h>."""
    turn, wave, index = complex(math.cos(phase), math.sin(phase)), 1 + 0j, 0
    m0 = m1 = m2 = p0 = p1 = p2 = 0.0
    for n in range(orders[-1] + 1):
        if n < len(power):
            term = power[n] * wave
            p0, p1, p2 = p0 + term.real, p1 - n * term.imag, p2 - n * n * term.real
        if n == orders[index]:
            term, index = match[index] * wave, index + 1
            m0, m1, m2 = m0 + term.real, m1 - n * term.imag, m2 - n * n * term.real
        wave *= turn
    p0 = max(p0, 1e-4 * power[0].real)
    nearness = min(max(m0 / p0, 1 / table.far), 1 / table.near)
    curvature = nearness * (nearness * p2 / 2 - m2)
    if 1 / table.far < nearness < 1 / table.near:
        curvature -= (m1 - nearness * p1) ** 2 / p0
    return m0 / math.sqrt(p0), math.sqrt(p0), nearness * (m1 - nearness * p1 / 2), max(curvature, 4.0)


@compiled
def _best_phase(match: Complex, power: Complex, orders: NDArray[np.int64], phase: float,
                table: DistanceTable) -> tuple[float, float, float]:  # fmt: skip
    """The peak next to `phase`: its log likelihood, its phase and its width."""
    value, curvature = 0.0, 1.0
    for _ in range(NEWTON_STEPS):
        rho, norm, slope, curvature = _at_phase(match, power, orders, phase, table)
        step = min(max(slope / curvature, -0.3), 0.3)
        value, phase = peak_log_likelihood(rho, norm, table) + slope * step / 2, phase + step
        if slope * step < 1:
            break
    return value, phase, 1 / math.sqrt(curvature)


@compiled
def _phase_peaks(match: Complex, power: Complex, orders: NDArray[np.int64], table: DistanceTable, peaks: Real) -> int:
    """The loudest harmonic, of order m, peaks m times in phase. Fills `peaks` as `_best_phase`, and returns m."""
    loudest = 0
    for index in range(len(match)):
        if match[index].real ** 2 + match[index].imag ** 2 > match[loudest].real ** 2 + match[loudest].imag ** 2:
            loudest = index
    order, angle = max(orders[loudest], 1), cmath.phase(match[loudest])
    for peak in range(order):
        found = _best_phase(match, power, orders, (2 * math.pi * peak - angle) / order, table)
        peaks[0, peak], peaks[1, peak], peaks[2, peak] = found
    return order


@compiled
def _best_time(series: Complex, points: Points, point: int, time: float, limits: tuple[float, float, float, float],
               match: Complex, power: Complex, orders: NDArray[np.int64], table: DistanceTable,
               peaks: Real) -> tuple[float, float]:  # fmt: skip
    """The centre and width of the peak next to `time`, maximised over phase. The centre may lie beyond the limits.

    `limits` are the earliest and latest time, the longest step, and the log likelihood below which the width is 0.
    """
    earliest, latest, longest, floor = limits
    centre, width, phase = time, longest, 0.0
    for attempt in range(NEWTON_STEPS):
        time, here, before, after = min(max(centre, earliest), latest), 0.0, 0.0, 0.0
        for probe in range(3):
            project_match(series, points, point, time + PROBE * (0, -1, 1)[probe], match)
            if table.phase_averaged:
                norm = math.sqrt(power[0].real)
                value = peak_log_likelihood(math.sqrt(match[0].real ** 2 + match[0].imag ** 2) / norm, norm, table)
            elif attempt == probe == 0:
                best = peaks[0, : _phase_peaks(match, power, orders, table, peaks)].argmax()
                value, phase = peaks[0, best], peaks[1, best]
            else:
                value, phase, _ = _best_phase(match, power, orders, phase, table)
            here, before, after = (value, before, after) if probe == 0 else (here, after, value)
        slope, curvature = (after - before) / (2 * PROBE), max((2 * here - before - after) / PROBE**2, longest**-2)
        if here + slope**2 / curvature < floor:
            return time, 0.0
        centre, width = time + min(max(slope / curvature, -longest), longest), 1 / math.sqrt(curvature)
        if abs(min(max(centre, earliest), latest) - time) < 3 * width:
            break
    return centre, width


@inlined
def _draw_time(centre: float, width: float, earliest: float, latest: float, span: float, normal: float,
               uniform: float) -> tuple[float, float]:  # fmt: skip
    """A time, and the log of the prior's density over the proposal's."""
    if span < 3 * width:
        return span * uniform, 0.0
    beyond = max(earliest - centre, centre - latest)
    if beyond < width:
        return centre + WIDENED * width * normal, math.log(WIDENED * width / span) + normal**2 / 2 + LOG_ROOT_TWO_PI
    # All that is left of a peak beyond the edge is its flank, which falls exponentially.
    scale, fall = width**2 / beyond, -math.log(1 - uniform)
    return earliest + scale * fall if centre < earliest else latest - scale * fall, math.log(scale / span) + fall


@inlined
def _draw_phase(peaks: Real, count: int, normal: float, uniform: float) -> tuple[float, float]:
    """A phase from one of the peaks, and the log of the prior's density over the proposal's."""
    peak, log_total, _ = choose(peaks[0, :count], uniform)
    width = WIDENED * peaks[2, peak]
    return peaks[1, peak] + width * normal, log_total - peaks[0, peak] + math.log(
        width
    ) + normal**2 / 2 - LOG_ROOT_TWO_PI


@compiled
def marginalise_loud(dice: Dice, series: Complex, gram: Complex, whitener: Complex, points: Points,
                     starts: NDArray[np.int64], uniforms: Real, grid: TimeGrid, phases: Phases, table: DistanceTable,
                     cut: float, out: Sums) -> None:  # fmt: skip
    """Fill `out`. Points that cannot come within `cut` of a binary's best log weight are skipped."""
    count, (detectors, polarisations), orders = out.log_shares.shape[1], points.factors.shape[1:], phases.orders
    match, power = np.empty(len(orders), np.complex128), np.empty(orders[-1] - orders[0] + 1, np.complex128)
    reduced = np.empty((detectors, polarisations, polarisations, len(power)), np.complex128)
    peaks, rhos = np.empty((3, orders[-1] + 1)), np.empty(count, np.complex128)
    weights, times, angles, norms = np.empty(count), np.empty(count), np.zeros(count), np.empty(count)
    for binary in range(len(series)):
        own, best, floor = series[binary], -np.inf, -np.inf
        by_order_difference(gram[binary], orders, reduced)
        scores = coarse_scores(own, whitener[binary], grid)
        arrival = 1 + ((scores[grid.lead] + supporting_scores(scores, grid)).argmax() + 0.5) * grid.stride
        for index in range(count):
            point, weights[index] = starts[binary] + index, -np.inf
            earliest, latest = allowed_times(grid, points, point)
            project_power(reduced, points, point, power)
            if not (earliest <= latest and power[0].real > 0):
                continue
            delay, log_ratio = points.delays[point, grid.lead], points.log_ratios[point]
            limits = earliest, latest, 2.0 * grid.stride, floor - log_ratio
            centre, width = _best_time(own, points, point, arrival - delay, limits, match, power, orders, table, peaks)
            if not width > 0:
                continue
            normal, uniform = dice.normal[point], dice.uniform[point]
            times[index], log_time = _draw_time(centre, width, earliest, latest, grid.span, normal[0], uniform[0])
            if not earliest <= times[index] <= latest:
                continue
            project_match(own, points, point, times[index], match)
            if table.phase_averaged:
                norms[index], log_phase = math.sqrt(power[0].real), 0.0
                rhos[index] = match[0] / norms[index]
                rho = math.sqrt(rhos[index].real ** 2 + rhos[index].imag ** 2)
            else:
                found = _phase_peaks(match, power, orders, table, peaks)
                angles[index], log_phase = _draw_phase(peaks, found, normal[1], uniform[1])
                rho, norms[index], _, _ = _at_phase(match, power, orders, angles[index], table)
                rhos[index] = rho
            weights[index] = log_integral(rho, norms[index], table) + log_ratio + log_time + log_phase
            if weights[index] > best:
                best, arrival = weights[index], centre + delay
                floor = peak_log_likelihood(rho, norms[index], table) + log_ratio - cut
        index = add_up(weights, uniforms[binary, 1], out, binary)
        if best == -np.inf:
            continue
        out.point[binary], out.time[binary] = starts[binary] + index, times[index]
        out.phase[binary], out.rho[binary], out.norm[binary] = angles[index], rhos[index], norms[index]
