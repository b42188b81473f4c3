"""Another code's samples as one of our posteriors, with the likelihood of each worked out again."""

from collections.abc import Iterator

import numpy as np
from bilby.core.prior import PriorDict
from scipy import stats

from chirpcheck.artifacts.posterior import Diagnostics, Posterior
from chirpcheck.campaign.recover import Analysis
from chirpcheck.errors import InputError
from chirpcheck.formats.posteriors.reader import OutsidePosterior
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.numerics.arrays import Columns, Real, take
from chirpcheck.numerics.weights import effective_size, normalised, thinned
from chirpcheck.physics.binary import Conventions
from chirpcheck.physics.conversions import every_form, with_derived
from chirpcheck.physics.parameters import PERIODS, is_time_offset
from chirpcheck.physics.priors import fixed_values, free_names

MOST_SAMPLES = 10_000
"""Effective samples that are kept, unless `ess` asks for more."""
SCATTER, SCALE = 0.5, 0.05
"""Two log likelihoods differ where they scatter by more than the first, or their ratio is off by the second."""
OUTSIDE = 1e-3


def adopt(outside: OutsidePosterior, exact: ExactLikelihood, priors: PriorDict, rng: np.random.Generator) -> Posterior:
    """The weights stay the code's own, since it is the code that is to be judged."""
    analysis, free = exact.analysis, free_names(priors)
    outside, weights = _thinned(outside, max(MOST_SAMPLES, analysis.recover.sampler.ess), rng)
    columns = _in_prior_terms(outside, exact, priors)
    _, rows, copies = np.unique([columns[name] for name in free], axis=1, return_index=True, return_inverse=True)
    if len(rows) < 2:
        raise InputError(f"{outside.path.name}: its samples do not vary", "Write one row for each sample.")
    weights, samples = np.bincount(copies, weights) / weights.sum(), take(columns, rows)
    ours = exact.log_likelihood_ratios(samples)
    if not np.isfinite(ours).all():
        raise InputError(f"{outside.path.name}: {exact.model.name} has no waveform for some of its samples")
    flags, efficiency = [*_prior_differences(samples, weights, priors), *_unfixed(outside, priors, analysis)], None
    if (theirs := outside.columns.get("log_likelihood")) is not None and not outside.stored.is_marginalised:
        flags += _likelihood_differences(theirs[rows], ours, weights)
        efficiency = min(
            1.0,
            effective_size(normalised(np.log(weights) + ours - np.nan_to_num(theirs[rows]))) / effective_size(weights),
        )
    stated = outside.columns.get("log_bayes_factor", [outside.stored.log_bayes_factor])[0]
    engine, snr = analysis.recover.engine, float(np.sqrt(2 * max(ours.max(), 0)))
    assert engine is not None
    selected = snr >= analysis.recover.min_matched_filter_snr
    code = f"{engine.name} with {engine.sampler}" if engine.name == "bilby" else engine.name
    diagnostics = Diagnostics(
        status=("flagged" if flags else "ok") if selected else "not_selected",
        method="engine",
        sampled=tuple(free),
        matched_filter_snr=snr,
        likelihood_calls=0,
        exact_calls=exact.calls,
        ess=effective_size(weights),
        exact_efficiency=efficiency,
        log_bayes_factor=stated,
        log_bayes_factor_error=outside.stored.log_bayes_factor_error,
        flags=tuple(flags),
        explored_by=code,
        drawn_by=code,
    )
    samples |= {"log_likelihood": ours, "weight": weights, "waveform": np.zeros(len(weights))}
    return Posterior(dict(sorted(with_derived(samples, analysis.cosmology).items())) if selected else {}, diagnostics)


def _thinned(outside: OutsidePosterior, size: int, rng: np.random.Generator) -> tuple[OutsidePosterior, Real]:
    if len(outside.weights) <= size:
        return outside, outside.weights
    rows, weights = thinned(
        outside.weights, min(size, 0.9 * effective_size(outside.weights)), rng.random(len(outside.weights))
    )
    return outside.rows(rows), weights


def _in_prior_terms(outside: OutsidePosterior, exact: ExactLikelihood, priors: PriorDict) -> Columns:
    """The prior's free and fixed parameters, with GPS times, and with angles on the prior's turn of the circle."""
    segment, cosmology, free, fixed = (
        exact.analysis.segment,
        exact.analysis.cosmology,
        free_names(priors),
        fixed_values(priors),
    )
    columns = outside.columns
    if not columns.keys() >= set(free) or np.any(columns.get("mass_2", 0) > columns.get("mass_1", np.inf)):
        conventions = Conventions(outside.stored.f_ref or segment.f_ref, cosmology)
        columns = columns | every_form(outside.binaries(conventions, fixed), cosmology)
    for name in free:
        # A spin or a tide that the file lacks would come back from the conversion as zero.
        if name not in columns or not np.isfinite(columns[name]).all() or not np.ptp(columns[name]):
            raise InputError(
                f"{outside.path.name}: it lacks finite, varying samples of {name}",
                "Give every free parameter of the prior; draw those again that the code marginalises over.",
            )
    result = {name: columns[name] for name in free}
    if "geocent_time" in result and is_time_offset(result["geocent_time"][0], segment.trigger_time):
        result["geocent_time"] = result["geocent_time"] + segment.trigger_time
    for name in PERIODS.keys() & result.keys():
        low, angles = priors[name].minimum, result[name]
        if np.isfinite(low):
            result[name] = np.where(
                priors[name].is_in_prior_range(angles), angles, low + (angles - low) % PERIODS[name]
            )
    return result | {name: np.full(len(outside.weights), value) for name, value in fixed.items()}


def _prior_differences(samples: Columns, weights: Real, priors: PriorDict) -> Iterator[str]:
    values = priors.conversion_function(dict(samples))
    for name, prior in priors.items():
        if name in values and not getattr(prior, "required_variables", ()) and np.ptp(values[name]):
            slack = 1e-6 * np.std(values[name]) + 4 * np.spacing(np.abs(values[name]))
            share = weights @ ((values[name] < prior.minimum - slack) | (values[name] > prior.maximum + slack))
            if share > OUTSIDE:
                yield f"the engine's prior differs: {share:.1%} of its posterior lies outside ours in {name}"


def _unfixed(outside: OutsidePosterior, priors: PriorDict, analysis: Analysis) -> Iterator[str]:
    """Its samples are given our fixed values, which would hide that it used others."""
    for name, value in fixed_values(priors).items():
        if (theirs := outside.columns.get(name)) is None:
            continue
        if name == "geocent_time" and is_time_offset(theirs[0], analysis.segment.trigger_time):
            theirs = theirs + analysis.segment.trigger_time
        gaps = np.sin(np.pi * (theirs - value) / PERIODS[name]) if name in PERIODS else theirs - value
        if np.abs(gaps).max() > 1e-4 * (1 if name == "geocent_time" else max(1, abs(value))):
            yield f"the engine's prior differs: it does not hold {name} at {value:.10g}"


def _likelihood_differences(theirs: Real, ours: Real, weights: Real) -> Iterator[str]:
    """A constant between the two is no difference: some codes include the noise's own likelihood."""
    if not np.isfinite(theirs).all():
        yield "the engine's log likelihood is not finite for some of its samples"
        return
    bulk = weights > 0.01 * weights @ weights
    fit, scatter = stats.linregress(ours[bulk], theirs[bulk]), np.std((theirs - ours)[bulk])
    if fit.rvalue > 0.99 and abs(fit.slope - 1) > SCALE:
        yield (
            f"the engine's likelihood differs: its log is {fit.slope:.2f} times ours, "
            f"as with a PSD {1 / fit.slope:.2f} times ours"
        )
    elif scatter > SCATTER:
        yield (
            f"the engine's likelihood differs: its log scatters about ours by {scatter:.2g}, as with another waveform, "
            "reference frequency or convention"
        )
