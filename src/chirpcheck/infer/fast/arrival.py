"""Where in time a template matches the data: each detector's score, and a proposal for the arrival time.

`series` holds one binary's matched-filter series as (detector, component, time). Times are in steps of its grid.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chirpcheck.infer.fast.phases import Phases, coherent_score, polarisation_whitener
from chirpcheck.numerics.arrays import Complex, Real, Single
from chirpcheck.numerics.compiled import compiled, inlined

LEAST_RIDGE = 1e-3
SHARPENED = 9.0
"""Times further below the best score are too unlikely to be worth a grid in phase."""
TEMPERING, FLOOR = 0.75, 0.06
"""The proposal is this power of the coincident likelihood, and this share of it is uniform."""


class TimeGrid(NamedTuple):
    span: float
    """Of the prior on geocentric time, which counts from 0. A sky point's delays lead from it into each series."""
    stride: int
    """Steps in a coarse cell, which is about a millisecond."""
    splits: int
    """Parts into which a promising cell is split."""
    lead: int
    """The loudest detector, whose arrival time is drawn."""
    reach: NDArray[np.int64]
    """(detector, other, first or last): the cells of the other that light joins to cell 0 of the detector."""
    bounds: Real
    """(detector, earliest or latest): the arrival times that count."""


@inlined
def allowed_cells(grid: TimeGrid, detector: int) -> tuple[int, int]:
    """The first cell within a detector's bounds, and the one after the last."""
    return int((grid.bounds[detector, 0] - 1) / grid.stride), int((grid.bounds[detector, 1] - 1) / grid.stride) + 1


@inlined
def cubic_weights(fraction: float) -> tuple[float, float, float, float]:
    """Lagrange interpolation between the middle two of four samples."""
    before, after, beyond = fraction + 1, fraction - 1, fraction - 2
    outer, inner = fraction * after / 6, before * beyond / 2
    return -outer * beyond, inner * after, -inner * fraction, outer * before


@inlined
def interpolate(
    series: Single | Complex, detector: int, component: int, at: int, taps: tuple[float, float, float, float]
) -> complex:
    real, imaginary = 0.0, 0.0
    for tap in range(4):
        value = series[detector, component, np.uint64(at - 1 + tap)]
        real += taps[tap] * value.real
        imaginary += taps[tap] * value.imag
    return complex(real, imaginary)


@compiled
def overlaps(ratios: Complex, weights: Complex) -> Complex:
    """The Gram matrix <H_a|H_b> = sum_n r_an conj(r_bn) w_abn over the nodes n, as (binary, detector, a, b).

    The ratios r are (binary, detector or 1, order, polarisation, node).
    """
    binaries, copies, orders, polarisations, nodes = ratios.shape
    size = orders * polarisations
    result = np.empty((binaries, len(weights), size, size), np.complex128)
    for binary in range(binaries):
        for detector in range(len(weights)):
            for row in range(size):
                first = ratios[binary, detector % copies, row // polarisations, row % polarisations]
                for column in range(row + 1):
                    second = ratios[binary, detector % copies, column // polarisations, column % polarisations]
                    weight = weights[detector, row // polarisations, column // polarisations]
                    total = 0j
                    for node in range(nodes):
                        total += first[node] * second[node].conjugate() * weight[node]
                    result[binary, detector, row, column] = total
                    result[binary, detector, column, row] = total.conjugate()
    return result


def whiteners(gram: Complex, squared_snr: float) -> Complex:
    """Lower-triangular matrices that make each detector's components orthonormal.

    A component too weak to be heard in a signal of this SNR is damped, or it would only fit the noise.
    """
    if gram.shape[-1] == 1:
        return np.asarray((np.abs(gram) + 1e-300) ** -0.5, complex)
    share = max(1 / squared_snr, LEAST_RIDGE)
    ridge = share * np.einsum("...ii", gram).real[..., None, None] * np.eye(gram.shape[-1])
    # Interpolated overlaps of a binary far from the reference need not be positive definite.
    return _inverse_roots(gram + ridge, ridge[..., 0, 0])


@compiled
def _inverse_roots(gram: Complex, least: Real) -> Complex:
    """W = R^-1, where R R^H is the Cholesky factorisation of the Gram matrix, with pivots of at least `least`."""
    size = gram.shape[-1]
    result, root = np.zeros_like(gram), np.zeros((size, size), np.complex128)
    for binary, detector in np.ndindex(least.shape):
        matrix, inverse = gram[binary, detector], result[binary, detector]
        for row in range(size):
            for column in range(row + 1):
                rest = matrix[row, column]
                for inner in range(column):
                    rest -= root[row, inner] * root[column, inner].conjugate()
                if column < row:
                    root[row, column] = rest / root[column, column].real
                else:
                    root[row, row] = math.sqrt(max(rest.real, abs(least[binary, detector])))
            inverse[row, row] = 1 / root[row, row].real
            for column in range(row):
                for inner in range(column, row):
                    inverse[row, column] -= root[row, inner] * inverse[inner, column] * inverse[row, row].real
    return result


@inlined
def _score(whitener: Complex, detector: int, values: Complex) -> float:
    """|W z|^2 / 2: a detector's log likelihood ratio, maximised over every component's complex amplitude."""
    total = 0.0
    for row in range(len(values)):
        white = 0j
        for column in range(row + 1):
            white += whitener[detector, row, column] * values[column]
        total += white.real**2 + white.imag**2
    return total / 2


@compiled
def coarse_scores(series: Single | Complex, whitener: Complex, grid: TimeGrid) -> Real:
    """(detector, cell), in the middle of each cell, and 0 beyond the detector's bounds."""
    detectors, components, times = series.shape
    scores, values = np.zeros((detectors, (times - 4) // grid.stride)), np.empty(components, np.complex128)
    for detector in range(detectors):
        first, stop = allowed_cells(grid, detector)
        for cell in range(first, stop):
            for component in range(components):
                values[component] = series[detector, component, 1 + cell * grid.stride + grid.stride // 2]
            scores[detector, cell] = _score(whitener, detector, values)
    return scores


@compiled
def _other_detectors_score(scores: Real, grid: TimeGrid, cell: int) -> float:
    """sum over k != lead of the max of score_k(t'), for |t' - t| within the light travel time to detector k."""
    total = 0.0
    for detector in range(len(scores)):
        if detector != grid.lead:
            best, first, last = 0.0, grid.reach[grid.lead, detector, 0], grid.reach[grid.lead, detector, 1]
            for other in range(max(cell + first, 0), min(cell + last + 1, scores.shape[1])):
                best = max(best, scores[detector, other])
            total += best
    return total


@compiled
def supporting_scores(scores: Real, grid: TimeGrid) -> Real:
    """The other detectors' score in each of the lead's cells that could matter, and minus infinity in the rest."""
    lead, most = scores[grid.lead], 0.0
    top = allowed_cells(grid, grid.lead)[0]
    for detector in range(len(scores)):
        peak = allowed_cells(grid, detector)[0]
        for cell in range(len(lead)):
            if scores[detector, cell] > scores[detector, peak]:
                peak = cell
        if detector == grid.lead:
            top = peak
        else:
            most += scores[detector, peak]
    best = lead[top] + _other_detectors_score(scores, grid, top)
    support = np.full(len(lead), -np.inf)
    first, stop = allowed_cells(grid, grid.lead)
    for cell in range(first, stop):
        # A peak can lie between two cells, and be a tenth higher than either.
        if 1.1 * lead[cell] + most > best - 15:
            others = _other_detectors_score(scores, grid, cell)
            best = max(best, lead[cell] + others)
            if 1.1 * lead[cell] + others > best - 15:
                support[cell] = others
    return support


@compiled
def _sharpen(series: Single, power: Complex, grid: TimeGrid, phases: Phases, middles: Real, scores: Real,
             masses: Real) -> None:  # fmt: skip
    """Tie the harmonics to one orbital phase, which can fix the time ten times better than free amplitudes do."""
    whitener, work = np.empty((2, 3, phases.waves.shape[2]), np.float32)
    polarisation_whitener(power, phases, whitener)
    values, before, after = np.empty(series.shape[1], np.complex128), masses.max(), -np.inf
    near = masses > before - SHARPENED
    for part in range(len(masses)):
        if near[part]:
            _interpolate_lead(series, grid, middles[part], values)
            masses[part] += coherent_score(values, whitener, phases, work) - scores[part]
            after = max(after, masses[part])
    for part in range(len(masses)):
        if not near[part]:
            masses[part] += after - before


@inlined
def _interpolate_lead(series: Single, grid: TimeGrid, at: float, values: Complex) -> None:
    taps = cubic_weights(at - int(at))
    for component in range(len(values)):
        values[component] = interpolate(series, grid.lead, component, int(at), taps)


@compiled
def propose_times(series: Single, whitener: Complex, power: Complex, grid: TimeGrid, phases: Phases, quantiles: Real,
                  times: Real, logs: Real) -> None:  # fmt: skip
    """Fill `times` with the lead's arrival times at these quantiles, and `logs` with the log of their density."""
    support = supporting_scores(coarse_scores(series, whitener, grid), grid)
    widths, masses, middles, scores = np.empty((4, len(support) * grid.splits))
    values = np.empty(series.shape[1], np.complex128)
    count, (first, stop) = 0, allowed_cells(grid, grid.lead)
    for cell in range(first, stop):
        if support[cell] == -np.inf:
            if count == 0 or masses[count - 1] > -np.inf:
                widths[count], masses[count] = 0.0, -np.inf
                count += 1
            widths[count - 1] += grid.stride
            continue
        for part in range(grid.splits):
            widths[count], middles[count] = (
                grid.stride / grid.splits,
                1 + (cell + (part + 0.5) / grid.splits) * grid.stride,
            )
            _interpolate_lead(series, grid, middles[count], values)
            scores[count] = _score(whitener, grid.lead, values)
            masses[count] = scores[count] + support[cell]
            count += 1
    if len(phases.orders) > 1:
        _sharpen(series, power, grid, phases, middles, scores, masses[:count])
    peak, total = masses[:count].max(), 0.0
    for part in range(count):
        masses[part] = math.exp(TEMPERING * (masses[part] - peak))
        total += masses[part]
    starts, below, log_densities = np.empty((3, count))
    start, before = 1.0 + first * grid.stride, 0.0
    for part in range(count):
        masses[part] = (1 - FLOOR) * masses[part] / total + FLOOR * widths[part] / ((stop - first) * grid.stride)
        starts[part], below[part], log_densities[part] = start, before, math.log(masses[part] / widths[part])
        start += widths[part]
        before += masses[part]
    for point in range(len(times)):
        part, size = 0, count
        while size > 1:  # A bisection with no branch to mispredict.
            part += size // 2 * (below[part + size // 2] <= quantiles[point])
            size -= size // 2
        times[point] = starts[part] + widths[part] * min((quantiles[point] - below[part]) / masses[part], 1.0)
        logs[point] = log_densities[part]
