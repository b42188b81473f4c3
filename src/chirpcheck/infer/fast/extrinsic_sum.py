"""The sum over extrinsic parameters, for one harmonic or several.

Each binary is given a block of independent points in sky, polarisation and, for a pure quadrupole, inclination. Each
point draws its own arrival time. The mean of their weights is an unbiased estimate of the marginal likelihood, and a
point chosen by weight is a draw that this estimate weights properly, however few points there are:

    L(binary) = 1/N sum_i (prior_i / proposal_i) < integral dD p(D) exp(<d|h_i> / D - <h_i|h_i> / 2D^2) >_phase

with h_i the template at 1 Mpc (arXiv:2404.02435).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.arrival import TimeGrid, cubic_weights, interpolate, propose_times
from chirpcheck.infer.fast.phases import Phases, add_wave
from chirpcheck.infer.likelihood.distance import DistanceTable, log_integral, peak_log_likelihood
from chirpcheck.numerics.arrays import Complex, Real, Single
from chirpcheck.numerics.compiled import compiled, inlined

NARROW_STRIDES = 3
"""A time prior of no more coarse cells than this is sampled directly."""
PHASE_CUT = 9.0
"""Phases this far below a point's best, in log likelihood, are left out of its sum."""
ROULETTE = 11.0
"""Russian roulette applies to points whose upper bound in log weight is less than this above the cut."""


class Points(NamedTuple):
    factors: Single
    """(point, detector, polarisation): what multiplies each component."""
    delays: Real
    """(point, detector): from a geocentric time to its place in the detector's series, in steps."""
    quantiles: Real
    """Of each binary's own proposal for the arrival time. So the pool learns where that errs, and for which sky."""
    log_ratios: Real
    """Prior over proposal."""


class Sums(NamedTuple):
    """For each binary."""

    log_marginal: Real
    effective_points: Real
    log_shares: NDArray[np.float32]
    """Each of its points' weight, over their mean."""
    point: NDArray[np.int64]
    """The chosen one, whose values follow."""
    time: Real
    phase: Real
    rho: Complex
    norm: Real

    @classmethod
    def empty(cls, binaries: int, points: int) -> "Sums":
        def each(kind: type) -> Any:
            return np.zeros(binaries, kind)

        weights = np.empty((binaries, points), np.float32)
        norms = np.ones(binaries)
        return cls(each(float), each(float), weights, each(int), each(float), each(float), each(complex), norms)


@inlined
def allowed_times(grid: TimeGrid, points: Points, point: int) -> tuple[float, float]:
    """The geocentric times in the prior at which this sky point reaches every detector within its bounds."""
    earliest, latest = 0.0, grid.span
    for detector in range(len(grid.bounds)):
        earliest = max(earliest, grid.bounds[detector, 0] - points.delays[point, detector])
        latest = min(latest, grid.bounds[detector, 1] - points.delays[point, detector])
    return earliest, latest


@inlined
def project_match(series: Single | Complex, points: Points, point: int, time: float, match: Complex) -> None:
    """match_m = sum_kp F_kp z_kmp(time + delay_k), so that <d|h> = Re sum_m match_m exp(i m phase).

    F_kp is the sky point's factor for detector k and polarisation p, and z_kmp(t) the matched filter.
    """
    detectors, polarisations = points.factors.shape[1:]
    for index in range(len(match)):
        match[index] = 0
    for detector in range(detectors):
        at = time + points.delays[point, detector]
        taps = cubic_weights(at - int(at))
        for first in range(polarisations):
            factor = np.complex128(points.factors[point, detector, first])
            for index in range(len(match)):
                match[index] += factor * interpolate(series, detector, index * polarisations + first, int(at), taps)


@inlined
def project_power(gram: Complex, points: Points, point: int, power: Complex) -> None:
    """power_n = sum_kpq F_kp conj(F_kq) gram_kpqn, so that <h|h> = Re sum_n power_n exp(i n phase)."""
    detectors, polarisations = points.factors.shape[1:]
    for index in range(len(power)):
        power[index] = 0
    for detector in range(detectors):
        for first in range(polarisations):
            factor = np.complex128(points.factors[point, detector, first])
            for second in range(polarisations):
                both = factor * points.factors[point, detector, second].conjugate()
                for step in range(len(power)):
                    power[step] += both * gram[detector, first, second, step]


@compiled
def by_order_difference(gram: Complex, orders: NDArray[np.int64], out: Complex) -> None:
    """out_kpqn = (2 if n else 1) sum over m - m' = n of <H_kmp|H_km'q>."""
    polarisations = out.shape[1]
    out[:] = 0
    for detector in range(len(gram)):
        for row in range(gram.shape[1]):
            for column in range(gram.shape[1]):
                step = orders[row // polarisations] - orders[column // polarisations]
                if step >= 0:
                    term = gram[detector, row, column] * (2 if step else 1)
                    out[detector, row % polarisations, column % polarisations, step] += term


@compiled
def _over_phases(match: Complex, power: Complex, phases: Phases, table: DistanceTable, floor: float,
                 work: NDArray[np.float32]) -> float:  # fmt: skip
    """log(1/K sum_j I(rho_j, |h|_j)) over K phases, where I is the distance integral and rho = <d|h> / |h|.

    Leaves rho, the norm and log I of each phase in `work`.
    """
    rhos, norms, logs = work[0], work[1], work[2]
    count = len(rhos)
    for phase in range(count):
        rhos[phase], norms[phase] = 0, power[0].real
    for index in range(len(match)):
        add_wave(work, 0, match[index], phases.orders[index], phases.waves)
    for step in range(1, len(power)):
        add_wave(work, 1, power[step], step, phases.waves)
    least, low, high = np.float32(1e-4 * power[0].real), np.float32(1 / table.far), np.float32(1 / table.near)
    for phase in range(count):
        norms[phase] = np.sqrt(max(norms[phase], least))
        rhos[phase] /= norms[phase]
        x = min(max(rhos[phase], norms[phase] * low), norms[phase] * high)
        logs[phase] = x * (rhos[phase] - np.float32(0.5) * x)
    peak = -np.inf
    for phase in range(count):
        if logs[phase] > peak:
            peak = logs[phase]
    if peak < floor:
        return -np.inf
    total = 0.0
    for phase in range(count):
        # A faint fit at a great distance can outweigh a better one nearby, so the cut leaves quiet signals alone.
        if logs[phase] > peak - PHASE_CUT or peak < 25:
            logs[phase] = log_integral(rhos[phase], norms[phase], table)
            total += math.exp(logs[phase] - peak)
        else:
            logs[phase] = -np.inf
    return peak + math.log(total / count)


@inlined
def _upper_bound(match: Complex, power: Complex, table: DistanceTable) -> float:
    """A cheap, approximate upper bound on log I: <d|h> <= sum_m |match_m|, and <h|h> >= power_0 - sum_n |power_n|."""
    best, least = 0.0, power[0].real
    for index in range(len(match)):
        best += math.sqrt(match[index].real ** 2 + match[index].imag ** 2)
    for step in range(1, len(power)):
        least -= math.sqrt(power[step].real ** 2 + power[step].imag ** 2)
    return log_integral(best / math.sqrt(max(least, 0.25 * power[0].real)), math.sqrt(power[0].real), table)


@compiled
def choose(logs: Real | NDArray[np.float32], uniform: float) -> tuple[int, float, float]:
    """An index drawn by weight, the log of the weights' sum, and their effective number."""
    peak = -np.inf
    for value in logs:
        peak = max(peak, value)
    total, squares, chosen = 0.0, 0.0, 0
    for index in range(len(logs)):
        if logs[index] > peak - 20:
            weight = math.exp(logs[index] - peak)
            total += weight
            squares += weight * weight
            # One uniform serves every step, stretched back onto (0, 1) after each.
            share = weight / total
            if uniform < share:
                chosen, uniform = index, uniform / share
            else:
                uniform = (uniform - share) / (1 - share)
    return chosen, peak + math.log(total), total * total / squares if squares else 0.0


@compiled
def add_up(weights: Real, uniform: float, out: Sums, binary: int) -> int:
    """Enter one binary's log `weights` in `out`, and return the index of one that is drawn by weight."""
    index, log_total, out.effective_points[binary] = choose(weights, uniform)
    log_mean = log_total - math.log(len(weights))
    out.log_marginal[binary] = log_mean
    for point in range(len(weights)):
        out.log_shares[binary, point] = weights[point] - log_mean if log_mean > -np.inf else -np.inf
    return index


@compiled
def marginalise(series: Single, gram: Complex, whitener: Complex, points: Points, starts: NDArray[np.int64],
                uniforms: Real, grid: TimeGrid, phases: Phases, table: DistanceTable, cut: float,
                out: Sums) -> None:  # fmt: skip
    """Fill `out`. Points that cannot come within `cut` of a binary's best log weight are skipped."""
    count, (detectors, polarisations) = out.log_shares.shape[1], points.factors.shape[1:]
    orders, window = phases.orders, grid.span
    times, logs, weights = np.empty(count), np.zeros(count), np.empty(count)
    match, power = np.empty(len(orders), np.complex128), np.empty(orders[-1] - orders[0] + 1, np.complex128)
    reduced = np.empty((detectors, polarisations, polarisations, len(power)), np.complex128)
    work = np.empty((3, phases.waves.shape[2]), np.float32)
    narrow = window <= NARROW_STRIDES * grid.stride
    log_window = 0.0 if narrow else math.log(window)
    for binary in range(len(series)):
        own, best = series[binary], -np.inf
        dice = np.uint64(uniforms[binary, 0] * 2.0**63)
        by_order_difference(gram[binary], orders, reduced)
        quantiles = points.quantiles[starts[binary] : starts[binary] + count]
        if not narrow:
            propose_times(own, whitener[binary], reduced[grid.lead], grid, phases, quantiles, times, logs)
        for index in range(count):
            point = starts[binary] + index
            if narrow:
                times[index] = window * quantiles[index]
            else:
                times[index] -= points.delays[point, grid.lead]
            weights[index] = -np.inf
            earliest, latest = allowed_times(grid, points, point)
            if not earliest <= times[index] <= latest:
                continue
            project_match(own, points, point, times[index], match)
            project_power(reduced, points, point, power)
            if not power[0].real > 0:
                continue
            log_ratio = points.log_ratios[point] - logs[index] - log_window
            floor = best - cut - log_ratio
            if table.phase_averaged:
                norm = math.sqrt(power[0].real)
                rho = math.sqrt(match[0].real ** 2 + match[0].imag ** 2) / norm
                if peak_log_likelihood(rho, norm, table) < floor:
                    continue
                integral = log_integral(rho, norm, table)
            else:
                # Russian roulette: few unpromising points pay for the grid, and those few stand for the rest.
                log_chance = min(_upper_bound(match, power, table) - floor - ROULETTE, 0.0)
                if log_chance < 0:
                    dice = dice * np.uint64(6364136223846793005) + np.uint64(1)  # Knuth's 64-bit generator
                    if log_chance < -ROULETTE or dice * 2.0**-64 >= math.exp(log_chance):
                        continue
                integral = _over_phases(match, power, phases, table, floor, work) - log_chance
            weights[index] = integral + log_ratio
            best = max(best, weights[index])
        index = add_up(weights, uniforms[binary, 1], out, binary)
        if best == -np.inf:
            continue
        out.point[binary], out.time[binary] = starts[binary] + index, times[index]
        project_match(own, points, starts[binary] + index, times[index], match)
        project_power(reduced, points, starts[binary] + index, power)
        if table.phase_averaged:
            out.norm[binary] = math.sqrt(power[0].real)
            out.rho[binary] = match[0] / out.norm[binary]
        else:
            _over_phases(match, power, phases, table, -np.inf, work)
            phase = choose(work[2], uniforms[binary, 2])[0]
            out.phase[binary] = 2 * np.pi * phase / work.shape[1]
            out.rho[binary], out.norm[binary] = work[0, phase], work[1, phase]
