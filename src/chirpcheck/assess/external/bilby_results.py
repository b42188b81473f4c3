"""Reading a bilby result that holds its injection's parameters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bilby
import numpy as np

from chirpcheck.assess.measure.prior import PRIOR_DRAWS
from chirpcheck.assess.parameters import DERIVED, LIKELIHOOD, is_nuisance
from chirpcheck.errors import InputError
from chirpcheck.formats.bilby_truth import stated_truth
from chirpcheck.numerics.arrays import Real
from chirpcheck.physics.conversions import every_form, with_derived
from chirpcheck.physics.parameters import MASS_SCALES, MASSES
from chirpcheck.physics.priors import at_quantiles, constraint_names, free_names

Columns = dict[str, Real]
_drawn: dict[str, Columns] = {}


def _opened(source: Any) -> Any:
    if not isinstance(source, str | Path):
        return source
    try:
        return bilby.read_in_result(str(source))
    except Exception as error:  # whichever its JSON, HDF5 or pickle reader raises
        raise InputError(f"Cannot read {source} as a bilby result: {error}") from None


def _is_binary(columns: Mapping[str, Real]) -> bool:
    return sum(name in MASSES for name in columns) >= 2


def _finite(columns: Mapping[str, Real]) -> Columns:
    return {name: values for name, values in columns.items() if np.isfinite(values).all()}


def _derived(columns: Mapping[str, Real], cosmology: str) -> Columns:
    """Afresh, so that truth and posterior share one cosmology. A model with no binary keeps what it has."""
    if not _is_binary(columns):
        return dict(columns)
    stale = [f"{name}_source" for name in MASS_SCALES if name in columns] + ["redshift"] * (
        "luminosity_distance" in columns
    )
    return _finite(with_derived({name: values for name, values in columns.items() if name not in stale}, cosmology))


def _allowed_draws(priors: Any, cosmology: str) -> Columns:
    """bilby's own test of constraints fails on arrays beside a fixed parameter, and its HDF5 files lose that test."""
    free = free_names(priors)
    draws = at_quantiles(priors, free, np.random.default_rng(0).random((len(free), PRIOR_DRAWS)).T)
    values = every_form(draws, cosmology) if _is_binary(draws) else draws
    if not values.keys() >= set(bounded := constraint_names(priors)):
        values = priors.conversion_function(dict(draws)) | values
    allowed = np.ones(PRIOR_DRAWS, bool)
    for name in values.keys() & bounded:
        allowed &= priors[name].prob(values[name]) > 0
    return {name: column[allowed] for name, column in draws.items()} if allowed.any() else draws


def _prior_draws(priors: Any, cosmology: str) -> Columns:
    """A campaign's results mostly share one prior, which is then drawn once."""
    key = repr([cosmology, sorted(priors.items())])
    if key not in _drawn:
        _drawn.clear()
        _drawn[key] = _derived(_allowed_draws(priors, cosmology), cosmology)
    return _drawn[key]


def read_bilby(source: Any, cosmology: str) -> tuple[dict[str, float], Columns, list[str], Columns, float | None]:
    """The truth, the samples, the sampled names, draws from the prior, and the log Bayes factor."""
    result = _opened(source)
    if not result.injection_parameters:
        raise InputError(f"The bilby result {result.label} has no injection_parameters", "Set them to the truth.")
    table = result.posterior.select_dtypes(["floating", "integer"])
    columns = {name: table[name].to_numpy(float) for name in table}
    searched = {name: columns[name] for name in result.search_parameter_keys if name in columns}
    samples = _derived(_finite(columns), cosmology) | searched  # bilby derives NaN from a spin of zero
    # bilby restores these after sampling, where it has marginalised them or sampled in a detector's frame.
    restored = [name for name in ("luminosity_distance", "phase", "geocent_time") if name in samples]
    restored += ["ra", "dec"] * ("zenith" in searched and "ra" in samples)
    sampled = [name for name in dict.fromkeys([*result.search_parameter_keys, *restored]) if not is_nuisance(name)]
    # A stored likelihood may be marginalised where the samples' is not, so the truth's is not taken on trust.
    given = {name: np.array([value]) for name, value in stated_truth(result.injection_parameters).items()}
    own = {name: np.array([result.injection_parameters.get(name, np.nan)], float) for name in sampled}
    truth = {name: float(values[0]) for name, values in (_finite(own) | _derived(given, cosmology)).items()}
    kept = {*sampled, *DERIVED, "ra", "dec", LIKELIHOOD}
    samples = {name: values for name, values in samples.items() if name in kept}
    factor = result.log_bayes_factor if np.isfinite(result.log_bayes_factor) else None
    return truth, samples, [name for name in sampled if name in truth], _prior_draws(result.priors, cosmology), factor
