"""Truths against a recovery prior: its support, and the claim that they were drawn from it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from bilby.core.prior import Constraint, PriorDict
from scipy import stats

from chirpcheck.campaign.recover import Analysis
from chirpcheck.errors import InputError
from chirpcheck.numerics.arrays import Columns, rows_of
from chirpcheck.physics.binary import Values
from chirpcheck.physics.conversions import every_form
from chirpcheck.physics.parameters import (
    COMPONENT_TIDES,
    OPTIONAL_PHYSICS,
    PERIODS,
    PRECESSION,
    PROJECTION,
    QUASI_CIRCULAR,
    TIDES,
    is_precessing,
    names_in,
)
from chirpcheck.physics.priors import allows_precession, fixed_values, free_names, unordered_masses
from chirpcheck.planning.truths.draws import parameter_names, spread

CLAIM_LEVEL = 1e-4  # the chance of refusing a table that really is drawn from the prior


class NotFromPriorError(InputError):
    """The claim `drawn_from_prior` is untrue."""


def in_prior_terms(binaries: Sequence[Values], priors: PriorDict, analysis: Analysis) -> list[Values]:
    """The binaries with every parameter that the prior has, and angles on the prior's own turn of the circle."""
    columns = _derived(binaries, analysis)
    added = {name: columns[name] for name in parameter_names(priors) if name in columns}
    for name in PERIODS.keys() & added.keys() & set(free_names(priors)):
        low, high, angle = priors[name].minimum, priors[name].maximum, added[name]
        if math.isfinite(low):
            turned = low + (angle - low) % PERIODS[name]
            added[name] = np.where(((angle < low) | (angle > high)) & (turned <= high), turned, angle)
    return [binary | extra for binary, extra in zip(binaries, rows_of(added), strict=True)]


def outside_prior(truths: Sequence[Values], priors: PriorDict, analysis: Analysis) -> list[tuple[str, ...]]:
    """For each truth, the parameters that the prior excludes. What the prior lacks, it fixes at zero."""
    columns = _derived(truths, analysis)
    columns = priors.conversion_function({name: columns[name] for name in (*QUASI_CIRCULAR, *PROJECTION)}) | columns
    outside = {}
    for name, prior in priors.items():
        if name in columns and not getattr(prior, "required_variables", ()):
            low, high = (prior.minimum, prior.maximum)
            slack = 1e-6 if name in names_in("time") else 1e-9 * np.maximum(1, np.abs(columns[name]))
            outside[name] = (columns[name] < low - slack) | (columns[name] > high + slack)
            if name in PERIODS and low == high:
                outside[name] = np.abs(np.sin(np.pi * (columns[name] - low) / PERIODS[name])) > 1e-9
    sampled = {name for name, prior in priors.items() if not isinstance(prior, Constraint)}
    for body in "12":
        if sampled.isdisjoint(name for name in PRECESSION if body in name):
            outside[f"tilt_{body}"] = columns[f"chi_{body}_in_plane"] > 1e-6
        if sampled.isdisjoint((f"a_{body}", f"chi_{body}")):
            outside[f"chi_{body}"] = np.abs(columns[f"chi_{body}"]) > 1e-6
    modelled = sampled if sampled.isdisjoint(TIDES) else sampled.union(COMPONENT_TIDES)
    outside |= {name: columns[name] != value for name, value in _defaults(analysis).items() if name not in modelled}
    if pair := unordered_masses(priors):
        exchanged = [priors[name].prob(columns[other]) > 0 for name, other in zip(pair, pair[::-1], strict=True)]
        outside |= {name: outside[name] & ~np.logical_and(*exchanged) for name in pair}
    excluded = sorted(name for name, flags in outside.items() if flags.any())
    return [tuple(name for name in excluded if outside[name][index]) for index in range(len(truths))]


def unmodelled_physics(truths: Sequence[Values], priors: PriorDict, analysis: Analysis) -> tuple[str, ...]:
    """What the signals hold and no template can: precession, or an optional parameter that the prior keeps out."""
    defaults = _defaults(analysis)
    varied = {
        *free_names(priors),
        *(name for name, value in fixed_values(priors).items() if value != defaults.get(name, 0)),
    }
    if not varied.isdisjoint(TIDES):
        varied.update(COMPONENT_TIDES)
    present = (name for name, value in defaults.items() if any(truth.get(name, value) != value for truth in truths))
    lacking = [name for name in present if name not in varied]
    if not allows_precession(priors) and any(map(is_precessing, truths)):
        lacking.append("precession")
    return tuple(lacking)


def check_drawn_from(truths: Sequence[Values], priors: PriorDict, analysis: Analysis) -> None:
    fix = "remove drawn_from_prior, or recover with the prior that the table was drawn from"
    for injection, names in enumerate(outside_prior(truths, priors, analysis)):
        if names:
            raise NotFromPriorError(f"injection {injection} has {' and '.join(names)} outside the prior", fix)
    columns, reference, free = _derived(truths, analysis), spread(priors), free_names(priors)
    for name in (name for name in free if name in columns):
        p_value = stats.ks_2samp(columns[name], reference[name]).pvalue
        if p_value < CLAIM_LEVEL / len(free) or (len(truths) > 1 and not np.ptp(columns[name])):
            raise NotFromPriorError(
                f"the table's {name} does not follow the prior (Kolmogorov-Smirnov p = {p_value:.1g})", fix
            )


def _defaults(analysis: Analysis) -> dict[str, float]:
    return dict.fromkeys(OPTIONAL_PHYSICS, 0.0) | analysis.recover.prior.parameters


def _derived(binaries: Sequence[Mapping[str, float]], analysis: Analysis) -> Columns:
    """Afresh from the parameters that a waveform takes, so that no stale form of them counts."""
    defaults = dict.fromkeys((*QUASI_CIRCULAR, *PROJECTION), 0.0) | _defaults(analysis)
    kept = {*defaults, *(name for name in ("chirp_mass", "mass_ratio", "chi_1", "chi_2") if name in binaries[0])}
    columns = {name: np.array([binary.get(name, defaults.get(name)) for binary in binaries]) for name in kept}
    return every_form(columns, analysis.cosmology)
