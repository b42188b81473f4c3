"""Reading a bilby result that holds its injection's parameters."""

from collections.abc import Mapping
from numbers import Number
from pathlib import Path
from typing import Any

import bilby
import numpy as np

from chirpcheck.assess.measure.prior import draw_prior
from chirpcheck.assess.parameters import DERIVED, LIKELIHOOD, is_nuisance
from chirpcheck.errors import InputError
from chirpcheck.numerics.arrays import Real
from chirpcheck.physics.conversions import with_derived
from chirpcheck.physics.parameters import MASS_SCALES, MASSES

Columns = dict[str, Real]
_drawn: dict[str, Columns] = {}


def _opened(source: Any) -> Any:
    if not isinstance(source, str | Path):
        return source
    try:
        return bilby.read_in_result(str(source))
    except Exception as error:  # whichever its JSON, HDF5 or pickle reader raises
        raise InputError(f"Cannot read {source} as a bilby result: {error}") from None


def _derived(columns: Mapping[str, Real], cosmology: str) -> Columns:
    """Afresh, so that truth and posterior share one cosmology. A model with no binary keeps what it has."""
    if sum(name in MASSES for name in columns) < 2:
        return dict(columns)
    stale = [f"{name}_source" for name in MASS_SCALES if name in columns] + ["redshift"] * (
        "luminosity_distance" in columns
    )
    return with_derived({name: values for name, values in columns.items() if name not in stale}, cosmology)


def _prior_draws(priors: Any, cosmology: str) -> Columns:
    """A campaign's results mostly share one prior, which is then drawn once."""
    key = repr([cosmology, sorted(priors.items())])
    if key not in _drawn:
        _drawn.clear()
        _drawn[key] = _derived(draw_prior(priors), cosmology)
    return _drawn[key]


def read_bilby(source: Any, cosmology: str) -> tuple[dict[str, float], Columns, list[str], Columns, float | None]:
    """The truth, the samples, the sampled names, draws from the prior, and the log Bayes factor."""
    result = _opened(source)
    if not result.injection_parameters:
        raise InputError(f"The bilby result {result.label} has no injection_parameters", "Set them to the truth.")
    # A stored likelihood may be marginalised where the samples' is not, so it is not taken on trust.
    given = {
        name: np.array([value], float)
        for name, value in result.injection_parameters.items()
        if isinstance(value, Number) and name != LIKELIHOOD and "snr" not in name
    }
    truth = {name: float(values[0]) for name, values in _derived(given, cosmology).items()}
    table = result.posterior.select_dtypes(["floating", "integer"])
    samples = _derived({name: table[name].to_numpy(float) for name in table}, cosmology)
    # bilby restores a marginalised distance, phase or time after sampling, and lists none of them as sampled.
    restored = [name for name in ("luminosity_distance", "phase", "geocent_time") if name in samples]
    sampled = [name for name in dict.fromkeys([*result.search_parameter_keys, *restored]) if not is_nuisance(name)]
    kept = {*sampled, *DERIVED, "ra", "dec", LIKELIHOOD}
    samples = {name: values for name, values in samples.items() if name in kept}
    factor = result.log_bayes_factor if np.isfinite(result.log_bayes_factor) else None
    return truth, samples, [name for name in sampled if name in truth], _prior_draws(result.priors, cosmology), factor
