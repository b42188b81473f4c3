"""Campaigns whose posteriors are known in closed form: a linear model with correlated parameters and a Gaussian prior.

The verdict benchmarks and the tests of the statistics share them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from chirpcheck.artifacts.measurement import LEVELS, Estimate, Measurement, Residual
from chirpcheck.artifacts.posterior import Diagnostics
from chirpcheck.assess.design import ArmDesign, Ensemble
from chirpcheck.assess.frame import Frame, Outcome, frame_of
from chirpcheck.assess.measure.marginal import smoothed

NAMES = ("chirp_mass", "mass_ratio", "chi_eff", "viewing_angle", "luminosity_distance", "geocent_time")
BOUNDS = dict.fromkeys(NAMES, (-2.5, 2.5))
"""Only for the edge strata: the prior is a standard normal."""
NOISE = 0.9 ** np.abs(np.subtract.outer(*2 * [np.arange(len(NAMES))]))
"""The covariance of the data about the truth, at a loudness of 1."""
WIDTHS = 2 * special.ndtri((1 + np.array(LEVELS)) / 2)


@dataclass(frozen=True)
class Events:
    """One row for each recovery."""

    injections: np.ndarray
    repeats: np.ndarray
    truths: np.ndarray
    noise: np.ndarray
    loudness: np.ndarray

    def without_noise(self) -> "Events":
        return replace(self, noise=0 * self.noise)


def draw(rng: np.random.Generator, injections: int, repeats: int = 1) -> Events:
    index = np.repeat(np.arange(injections), repeats)
    return Events(
        index,
        np.tile(np.arange(repeats), injections),
        rng.standard_normal((injections, len(NAMES)))[index],
        rng.multivariate_normal(np.zeros(len(NAMES)), NOISE, len(index)),
        rng.uniform(1, 8, injections)[index],
    )


def _estimate(rng: np.random.Generator, truth: float, mean: float, sd: float, ess: int) -> Estimate:
    """With the scatter of `ess` independent samples."""
    rank = rng.binomial(ess, special.ndtr((truth - mean) / sd) if sd else float(truth > mean)) / ess
    mean, sd = mean + sd * rng.standard_normal() / ess**0.5, sd * (1 + rng.standard_normal() / (2 * ess) ** 0.5)
    half = sd * WIDTHS[2] / 2
    return Estimate(
        truth=truth,
        median=mean,
        mean=mean,
        sd=sd,
        lower90=mean - half,
        upper90=mean + half,
        widths=tuple(sd * WIDTHS),
        rank=rank,
        smoothed_rank=smoothed(rank, ess, rng),
    )


def outcomes(
    rng: np.random.Generator,
    events: Events,
    *,
    bias: float | np.ndarray = 0.0,
    width: float = 1.0,
    coherent: float = 0.0,
    min_snr: float = 0.0,
    failed: tuple[int, ...] = (),
    ess: int = 1000,
) -> Iterator[Outcome]:
    """Exact inference, but for `bias` (in widths, for each recovery or for all) and `width` on the chirp mass."""
    for row, shift in enumerate(np.broadcast_to(bias, len(events.truths))):
        truth, loudness, unit = events.truths[row], events.loudness[row], (events.injections[row], events.repeats[row])
        if row in failed:
            yield Outcome(*unit, None, dict(zip(NAMES, truth, strict=True)), error="planted")
            continue
        data, precision = truth + events.noise[row] / loudness, loudness**2 * np.linalg.inv(NOISE)
        covariance = np.linalg.inv(precision + np.eye(len(NAMES)))
        mean, sd = covariance @ precision @ data, np.sqrt(np.diag(covariance))
        mean[0], sd[0] = mean[0] + shift * sd[0], width * sd[0]
        snr = float(np.sqrt(data @ precision @ data))
        diagnostics = Diagnostics(
            status="ok" if snr >= min_snr else "not_selected",
            method="fast",
            sampled=NAMES,
            matched_filter_snr=snr,
            likelihood_calls=0,
            ess=ess,
        )
        energy = coherent**2 + 15 * events.noise[row, -1] + rng.standard_normal()
        left = Residual(detector="network", band="all", statistic="coherent_snr", value=energy / abs(energy) ** 0.5)
        estimates = {name: _estimate(rng, truth[i], mean[i], sd[i], ess) for i, name in enumerate(NAMES)}
        optimal = float(np.sqrt(truth @ precision @ truth))
        yield Outcome(
            *unit, Measurement(diagnostics=diagnostics, optimal_snr=optimal, estimates=estimates, residuals=(left,))
        )


def arm(rng: np.random.Generator, events: Events, name: str, ensemble: Ensemble, design=None, **faults) -> Frame:
    return frame_of(ArmDesign(name, ensemble, **{"bounds": BOUNDS} | (design or {})), outcomes(rng, events, **faults))


def suspected(closure: str, cause: str = "waveform") -> dict:
    """The design of an arm whose model is said to differ from its data, whether or not that matters."""
    return {"closure": closure, "mismatches": frozenset({cause})}


def null_campaign(rng: np.random.Generator, injections: int = 100, **faults) -> list[Frame]:
    """Nine arms of exact inference, in four ensembles. `faults` spoil the control alone."""
    drawn, fixed, quiet = draw(rng, injections), draw(rng, 4, 10), draw(rng, 5).without_noise()
    other_noise = replace(drawn, noise=draw(rng, injections).noise)
    fixed_other = replace(fixed, noise=0.99 * fixed.noise + (1 - 0.99**2) ** 0.5 * draw(rng, 4, 10).noise)
    prior = Ensemble.PRIOR_PREDICTIVE
    return [
        arm(rng, drawn, "control", prior, **faults),
        arm(rng, drawn, "reseeded", prior, {"twin": "control", "closure": "control"}, ess=200),
        arm(rng, other_noise, "other", prior, suspected("control") | {"noise_source": "its own"}),
        arm(rng, draw(rng, injections // 2, 2), "repeated", prior),
        arm(rng, drawn, "selected", Ensemble.SELECTED_ON_DATA, min_snr=15),
        arm(rng, fixed, "fixed", Ensemble.FIXED_TRUTH),
        arm(rng, fixed_other, "fixed other", Ensemble.FIXED_TRUTH, suspected("fixed")),
        arm(rng, quiet, "zero", Ensemble.ZERO_NOISE),
        arm(rng, quiet, "zero other", Ensemble.ZERO_NOISE, suspected("zero")),
    ]
