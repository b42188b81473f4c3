"""The integral over distance, and for a single harmonic over phase too.

With rho = <d, h> / |h| and x = |h| / distance, the log likelihood ratio is rho x - x^2 / 2. A table holds the log of
the integral less the largest value that the prior allows, which is smooth at any SNR. The table only steers the
sampling: `draw_distances` returns the density that it really drew from, so the table's errors cost no accuracy.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from bilby.core.prior import Prior

from chirpcheck.numerics.arrays import Complex, Real
from chirpcheck.numerics.compiled import compiled, inlined
from chirpcheck.physics.priors import support

CELLS = 48
WINDOW = 50.0
"""Twice the fall in log likelihood at which the integral is cut."""
LOUDNESS_LOW, LOUDNESS_STEP, LOUDNESS_POINTS = -2.0, 0.25, 45
"""The table's rows are in log(1 + rho^2) / 2, with the sign of rho."""
COLUMNS, MARGIN = 1024, 2.0
"""Its columns are in the log of the best-fit distance, and reach this far beyond the prior."""


class DistanceTable(NamedTuple):
    near: float
    far: float
    log_near: float
    log_far: float
    density: Real
    """The prior's density in log distance, on an even grid."""
    phase_averaged: bool
    values: Real

    def rho(self, matches: Complex) -> Real:
        """The part of <d, h> / |h| that counts."""
        return np.abs(matches) if self.phase_averaged else matches.real.copy()


def distance_table(prior: Prior, phase_averaged: bool) -> DistanceTable:
    near, far = support(prior)
    near = max(near, 1e-5 * far)
    distances = np.clip(np.geomspace(near, far, 2048), near, far)
    density = np.ones(2) if near == far else prior.prob(distances) * distances
    return _table(near, far, np.maximum(density, 1e-30).tobytes(), phase_averaged)


@lru_cache(maxsize=8)
def _table(near: float, far: float, density: bytes, phase_averaged: bool) -> DistanceTable:
    values = np.empty((LOUDNESS_POINTS, COLUMNS))
    table = DistanceTable(
        near, far, math.log(near), math.log(far), np.frombuffer(density).copy(), phase_averaged, values
    )
    _fill(table)
    return table


@inlined
def peak_log_likelihood(rho: float, norm: float, table: DistanceTable) -> float:
    """The maximum of rho x - x^2 / 2 over the distances that the prior allows."""
    x = min(max(rho, norm / table.far), norm / table.near)
    return x * (rho - x / 2)


@inlined
def log_integral(rho: float, norm: float, table: DistanceTable) -> float:
    loudness = 0.5 * math.log(1 + rho * rho)
    row = ((loudness if rho > 0 else -loudness) - LOUDNESS_LOW) / LOUDNESS_STEP
    across = (math.log(norm) - loudness - table.log_near + MARGIN) / (table.log_far - table.log_near + 2 * MARGIN)
    row, column = min(max(row, 0.0), LOUDNESS_POINTS - 1.001), min(max(across * (COLUMNS - 1), 0.0), COLUMNS - 1.001)
    i, j, values = int(row), int(column), table.values
    low = values[i, j] + (column - j) * (values[i, j + 1] - values[i, j])
    high = values[i + 1, j] + (column - j) * (values[i + 1, j + 1] - values[i + 1, j])
    return peak_log_likelihood(rho, norm, table) + float(low + (row - i) * (high - low))


@compiled
def log_integrals(rhos: Real, norms: Real, table: DistanceTable) -> Real:
    """Minus infinity for a template that is zero or not finite."""
    result = np.full(len(rhos), -np.inf)
    for index in range(len(rhos)):
        if norms[index] > 0:
            result[index] = log_integral(rhos[index], norms[index], table)
    return result


@compiled
def _cells(rho: float, norm: float, table: DistanceTable, masses: Real) -> tuple[float, float]:
    """Fill `masses` with D p(D) exp(rho x - x^2 / 2 - peak) in even cells of log D, and return their start and width.

    Marginalised over phase, exp(rho x) becomes the Bessel function I0(rho x).
    """
    peak = peak_log_likelihood(rho, norm, table)
    reach = math.sqrt(rho * rho - 2 * peak + WINDOW)
    start = max(table.log_near, math.log(norm / (rho + reach)))
    end = min(table.log_far, math.log(norm / (rho - reach))) if rho > reach else table.log_far
    width, span = max(end - start, 0.0) / CELLS, max(table.log_far - table.log_near, 1e-300)
    x, shrink = norm * math.exp(-start - width / 2), math.exp(-width)
    for cell in range(CELLS):
        at = min(max((start + (cell + 0.5) * width - table.log_near) / span, 0.0), 0.999999) * (len(table.density) - 1)
        below = int(at)
        prior = table.density[below] + (at - below) * (table.density[below + 1] - table.density[below])
        masses[cell] = prior * math.exp(x * (rho - x / 2) - peak)
        if table.phase_averaged:
            masses[cell] /= math.sqrt(1 + 2 * math.pi * abs(rho) * x)  # Close to I0(rho x) exp(-rho x).
        x *= shrink
    return start, width


@compiled
def _fill(table: DistanceTable) -> None:
    masses = np.empty(CELLS)
    for row in range(LOUDNESS_POINTS):
        loudness = LOUDNESS_LOW + row * LOUDNESS_STEP
        rho = math.copysign(math.sqrt(math.expm1(2 * abs(loudness))), loudness)
        for column in range(COLUMNS):
            best = table.log_near - MARGIN + column / (COLUMNS - 1) * (table.log_far - table.log_near + 2 * MARGIN)
            _, width = _cells(rho, math.exp(best + abs(loudness)), table, masses)
            table.values[row, column] = math.log(
                masses.mean() * (CELLS * width if table.far > table.near else 1) + 1e-300
            )


@compiled
def draw_distances(rhos: Real, norms: Real, uniforms: Real, table: DistanceTable) -> tuple[Real, Real]:
    """Distances from close to their conditional posterior, and the log density of each draw."""
    distances, log_densities, masses = np.empty(len(rhos)), np.empty(len(rhos)), np.empty(CELLS)
    for index in range(len(rhos)):
        start, width = _cells(rhos[index], norms[index], table, masses)
        total = masses.sum()
        left, cell = uniforms[index] * total, 0
        while cell < CELLS - 1 and left > masses[cell]:
            left -= masses[cell]
            cell += 1
        distance = math.exp(start + (cell + min(left / masses[cell], 1.0)) * width)
        distances[index] = min(max(distance, table.near), table.far)
        log_densities[index] = math.log(masses[cell] / (total * width * distance))
    return distances, log_densities
