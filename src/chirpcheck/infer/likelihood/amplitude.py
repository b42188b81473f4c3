"""Distance, and the phase of a single harmonic, drawn again after they were integrated out."""

from dataclasses import dataclass

import numpy as np
from bilby.core.prior import PriorDict
from scipy.special import i0e

from chirpcheck.infer.likelihood.distance import DistanceTable, draw_distances, log_integrals
from chirpcheck.numerics.arrays import Columns, Complex, Real
from chirpcheck.physics.priors import wrapped


@dataclass(frozen=True)
class Amplitudes:
    columns: Columns
    log_likelihood: Real
    log_weight: Real
    """Near 0. It trades the table's approximate integral for the true likelihood and prior."""


def draw_amplitudes(
    rhos: Complex, norms: Real, table: DistanceTable, priors: PriorDict, order: int, rng: np.random.Generator
) -> Amplitudes:
    """`rhos` are <d, h> / |h| and `norms` are |h|, for templates at 1 Mpc (and zero phase, if that is integrated)."""
    rho, prior = table.rho(rhos), priors["luminosity_distance"]
    log_weight = -log_integrals(rho, norms, table)
    distances = np.full(len(rho), table.far)
    if not prior.is_fixed:
        distances, log_density = draw_distances(rho, norms, rng.random(len(rho)), table)
        with np.errstate(divide="ignore"):
            log_weight += np.log(prior.prob(distances)) - log_density
    x, columns = norms / distances, {"luminosity_distance": distances}
    log_likelihood = x * (rho - x / 2)
    log_weight += log_likelihood
    if table.phase_averaged:
        miss = rng.vonmises(0, rho * x)
        phases = (miss - np.angle(rhos) + 2 * np.pi * rng.integers(order, size=len(rho))) / order
        columns["phase"] = wrapped(phases, priors["phase"])
        log_weight += np.log(i0e(rho * x))
        log_likelihood += rho * x * (np.cos(miss) - 1)
    return Amplitudes(columns, log_likelihood, log_weight)
