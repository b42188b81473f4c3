"""From a posterior to its marginal likelihood: the posterior with the prior divided out.

A kernel estimate would smooth over the prior's edges and cusps, and a catalogue of N events magnifies that bias by
sqrt(N). So the prior is kept exactly, and only the likelihood is fitted: posterior = prior exp(polynomial) / Z.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from bilby.core.prior import PriorDict
from numpy.polynomial.legendre import legvander
from scipy.special import softmax
from scipy.stats import qmc

from chirpcheck.artifacts.marginal_likelihood import MarginalLikelihood
from chirpcheck.artifacts.posterior import Posterior
from chirpcheck.numerics.arrays import Real
from chirpcheck.physics.conversions import every_form
from chirpcheck.physics.priors import at_quantiles, free_names

REACH = 6.0
"""Widths from the mean that the fit covers."""
DEGREES = (4, 6, 8)
"""The lowest already holds skew and kurtosis. Akaike's criterion chooses."""
CELLS, PRIOR_DRAWS, PRIOR_STEPS = 256, 2**18, 1024


def prior_tables(priors: PriorDict, cosmology: str, names: Sequence[str]) -> dict[str, Real]:
    """Quantiles of each marginal prior. Their error is common to all events, so it takes many quasi-random draws."""
    if not names:
        return {}
    free = free_names(priors)
    draws = at_quantiles(priors, free, qmc.Sobol(len(free), rng=0).random(PRIOR_DRAWS))
    allowed = np.broadcast_to(priors.evaluate_constraints(dict(draws)), PRIOR_DRAWS) > 0
    forms = every_form(draws, cosmology)
    return {name: np.quantile(forms[name][allowed], np.linspace(0, 1, PRIOR_STEPS + 1)).astype(float) for name in names}


def marginal_likelihoods(posterior: Posterior, tables: Mapping[str, Real]) -> dict[str, MarginalLikelihood]:
    samples, ess = posterior.samples, posterior.diagnostics.ess or 1.0
    return {name: fit_likelihood(samples[name], samples["weight"], ess, table) for name, table in tables.items()}


def fit_likelihood(values: Real, weights: Real, ess: float, prior: Real) -> MarginalLikelihood:
    """`prior` holds evenly spaced quantiles."""
    mean = weights @ values
    reach = REACH * np.sqrt(weights @ (values - mean) ** 2)
    lower = min(max(mean - reach, prior[0]), values.min())
    upper = max(min(mean + reach, prior[-1]), values.max())
    edges = np.linspace(-1, 1, CELLS + 1)
    masses = np.diff(np.interp(lower + (edges + 1) / 2 * (upper - lower), prior, np.linspace(0, 1, len(prior))))
    log_prior = np.log(np.maximum(masses, 1e-9 * masses.max()) + 1e-300)
    basis = legvander((edges[1:] + edges[:-1]) / 2, DEGREES[-1])[:, 1:].astype(float)
    moments = weights @ legvander(2 * (values - lower) / (upper - lower) - 1, DEGREES[-1])[:, 1:]
    best, least, coefficients = np.zeros(0), np.inf, np.zeros(0)
    for degree in DEGREES:
        start = np.pad(coefficients, (0, degree - len(coefficients)))
        coefficients, loss = _match_moments(basis[:, :degree], log_prior, moments[:degree], start)
        if (criterion := ess * loss + degree) < least:
            best, least = coefficients, criterion
    return MarginalLikelihood(lower=lower, upper=upper, coefficients=tuple(best), prior_range=(prior[0], prior[-1]))


def _match_moments(basis: Real, log_prior: Real, moments: Real, coefficients: Real) -> tuple[Real, float]:
    """Newton's method on the convex loss log Z(c) - c . moments, whose minimum is the maximum-likelihood fit."""

    def loss(trial: Real) -> float:
        return float(np.logaddexp.reduce(log_prior + basis @ trial) - trial @ moments)

    current = loss(coefficients)
    for _ in range(60):
        shares = softmax(log_prior + basis @ coefficients)
        centred = basis - shares @ basis
        step = np.linalg.solve((centred.T * shares) @ centred + 1e-12 * np.eye(len(moments)), moments - shares @ basis)
        while (after := loss(coefficients + step)) > current + 1e-14:
            step /= 2
        coefficients, gain, current = coefficients + step, current - after, after
        if gain < 1e-9:
            break
    return coefficients, current
