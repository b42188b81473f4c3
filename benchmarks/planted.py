"""Paired campaigns with a planted error, quick enough to judge by the thousand.

The posterior has 17 parameters and a sky position. Its shape is the same for all data, and the prior is far wider, so a
recovery is a set of samples moved to where the data put it. The sets come from a pool that the pipeline's own code has
measured, so they have real Monte Carlo error.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from chirpcheck.artifacts.measurement import Measurement
from chirpcheck.artifacts.posterior import Diagnostics, Posterior
from chirpcheck.assess.design import ArmDesign, Ensemble
from chirpcheck.assess.frame import Frame, Outcome, frame_of
from chirpcheck.assess.measure.distributions import distributions
from chirpcheck.assess.measure.estimates import measure
from chirpcheck.assess.parameters import LIKELIHOOD, SKY

SAMPLED = ("chirp_mass", "mass_ratio", "chi_1", "chi_2", "luminosity_distance", "geocent_time", "a_1", "a_2", "tilt_1")
DERIVED = ("mass_1", "mass_2", "total_mass", "chirp_mass_source", "mass_1_source", "mass_2_source", "chi_eff", "chi_p")
NAMES = (*SAMPLED, *DERIVED)
MIXING = np.random.default_rng(0).normal(size=(len(SAMPLED) - 1, len(DERIVED)))
CORRELATION = 0.8
"""Of the first two parameters."""
MODE_WEIGHT, MODE_DISTANCE = 0.225, 6.0
"""The last sampled parameter's second mode. Losing it moves the posterior by half a width."""
SKY_WIDTH = 0.03
PRIOR_WIDTH = 100.0
ERROR = 0.5
"""Twice the default tolerance, in posterior widths."""


@dataclass(frozen=True)
class Fault:
    """Each spoils the chirp mass alone, unless it says otherwise."""

    width: float = 1.0
    tail_width: float = 1.0
    """Of a tenth of the samples."""
    correlation: float = CORRELATION
    mode_weight: float = MODE_WEIGHT
    sky_shift: float = 0.0
    everything_wider: float = 1.0
    shift: Callable[[np.random.Generator, np.ndarray], np.ndarray] | None = None
    """For each recovery, from the true mass ratios."""
    crashes: Callable[[np.ndarray], np.ndarray] | None = None


EXACT = Fault()
_MEAN_DISTANCE = (2 / np.pi) ** 0.5  # of a normal's samples from its centre
FAULTS = {
    "shift": Fault(shift=lambda _, ratios: np.full(len(ratios), ERROR)),
    "random sign": Fault(shift=lambda rng, ratios: ERROR * rng.standard_normal(len(ratios))),
    "rare and gross": Fault(shift=lambda rng, ratios: 50.0 * (rng.random(len(ratios)) < 0.1)),
    "too narrow": Fault(width=1 - ERROR / _MEAN_DISTANCE),
    "too wide": Fault(width=1 + ERROR / _MEAN_DISTANCE),
    "heavy tails": Fault(tail_width=1 + ERROR / _MEAN_DISTANCE / 0.1),
    "a lost mode": Fault(mode_weight=0),
    "a wrong sky": Fault(sky_shift=ERROR * 2**0.5),
    "a wrong correlation": Fault(correlation=float(np.sin(np.arcsin(CORRELATION) - 4 * np.arcsin(ERROR / 8**0.5)))),
    "one corner only": Fault(shift=lambda _, ratios: ERROR * (ratios > 2 * PRIOR_WIDTH / 3)),
    "the prior returned": Fault(everything_wider=PRIOR_WIDTH / 12**0.5),
    "failures that depend on the truth": Fault(crashes=lambda ratios: ratios > 0.8 * PRIOR_WIDTH),
}


def draw(rng: np.random.Generator, count: int, fault: Fault = EXACT) -> dict[str, np.ndarray]:
    """Offsets from the data, with their exact log likelihood."""
    x = rng.standard_normal((len(SAMPLED) + 2, count))
    x[0] = fault.correlation * x[1] + (1 - fault.correlation**2) ** 0.5 * x[0]
    x[-3] += MODE_DISTANCE * (rng.random(count) < fault.mode_weight)
    derived = MIXING.T @ np.vstack([x[1], x[1:-3]]) * fault.everything_wider
    x[0] *= fault.width * np.where(rng.random(count) < 0.1, fault.tail_width, 1)
    x[-1] += fault.sky_shift
    x *= fault.everything_wider
    modes = np.logaddexp(
        np.log1p(-MODE_WEIGHT) - x[-3] ** 2 / 2, np.log(MODE_WEIGHT) - (x[-3] - MODE_DISTANCE) ** 2 / 2
    )
    squares = (x[0] - CORRELATION * x[1]) ** 2 / (1 - CORRELATION**2) + np.sum(np.delete(x, [0, -3], 0) ** 2, axis=0)
    position = {"ra": 3 + SKY_WIDTH * x[-2], "dec": np.arcsin(np.sin(SKY_WIDTH * x[-1]))}
    return dict(zip(NAMES, [*x[:-2], *derived], strict=True)) | position | {LIKELIHOOD: modes - squares / 2}


def _ranked(samples: dict[str, np.ndarray], names: list[str]) -> np.ndarray:
    """The sky ranks by the distance from its centre."""
    sky = np.hypot(samples["ra"] - 3, samples["dec"])
    return np.stack([sky if name == SKY else samples[name] for name in names]).astype(np.float32)


@cache
def pool(fault: Fault, ess: int, size: int) -> tuple[Frame, np.ndarray]:
    """The measurements of so many sets of samples, and the samples."""
    rng = np.random.default_rng([ess, size])
    sets = [draw(rng, ess, fault) for _ in range(size)]
    facts = Diagnostics(status="ok", method="fast", sampled=SAMPLED, matched_filter_snr=0, likelihood_calls=0, ess=ess)

    def outcome(index: int) -> Outcome:
        posterior = Posterior(sets[index] | {"weight": np.full(ess, 1 / ess)}, facts)
        estimates, sky = measure(posterior, {}, {}, index)
        shapes = distributions(posterior, estimates)
        return Outcome(index, 0, Measurement(diagnostics=facts, estimates=estimates, sky=sky, distributions=shapes))

    frame = frame_of(ArmDesign("pool", Ensemble.FIXED_TRUTH), map(outcome, range(size)))
    return frame, np.array([_ranked(samples, frame.parameters) for samples in sets])


@dataclass(frozen=True)
class Injections:
    truths: np.ndarray
    """Injection by parameter."""
    offsets: dict[str, np.ndarray]
    """Of the truth from the data."""

    @classmethod
    def drawn(cls, rng: np.random.Generator, count: int) -> "Injections":
        return cls(rng.uniform(0, PRIOR_WIDTH, (count, len(NAMES))), draw(rng, count))

    def without_noise(self) -> "Injections":
        return replace(self, offsets={name: 0 * values + 3 * (name == "ra") for name, values in self.offsets.items()})


def arm(
    rng: np.random.Generator,
    injections: Injections,
    design: ArmDesign,
    fault: Fault = EXACT,
    ess: int = 500,
    pooled: int = 400,
) -> Frame:
    measured, samples = pool(replace(fault, shift=None, crashes=None), ess, pooled)
    truths, count = injections.truths, len(injections.truths)
    picks, offsets = rng.integers(pooled, size=count), _ranked(injections.offsets, measured.parameters).T
    if fault.shift:
        offsets[:, 0] -= fault.shift(rng, truths[:, 1])
    frame = replace(measured, design=design, cube=measured.cube[:, picks], residuals=np.empty((count, 0)))
    frame["rank"][:] = np.count_nonzero(samples[picks] < offsets[..., None], axis=-1) / ess
    frame["smoothed_rank"][:] = (ess * frame["rank"] + rng.random(offsets.shape)) / (ess + 1)
    frame["truth"][:, : len(NAMES)] = truths
    for field in ("mean", "median", "lower90", "upper90"):
        frame[field][:, : len(NAMES)] += truths - offsets[:, : len(NAMES)]

    failed = fault.crashes(truths[:, 1]) if fault.crashes else np.zeros(count, bool)
    units = measured.units.iloc[picks].reset_index(drop=True).assign(arm=design.name, injection=np.arange(count))
    units["status"] = np.where(failed, "failed", "ok")
    units["failed_truth"] = pd.Series(
        {row: pd.Series(truths[row], NAMES).to_json() for row in np.flatnonzero(failed)}, dtype=object
    )
    return replace(
        frame,
        units=units,
        cube=frame.cube[:, ~failed],
        residuals=frame.residuals[~failed],
        forecasts=[None] * int(np.sum(~failed)),
        profiles={name: values[picks[~failed]] for name, values in measured.profiles.items()},
        correlations={names: values[picks[~failed]] for names, values in measured.correlations.items()},
    )


def first(frame: Frame, count: int) -> Frame:
    """The arm as it was before it grew. It has no failed recovery."""
    return replace(
        frame,
        units=frame.units[:count],
        cube=frame.cube[:, :count],
        residuals=frame.residuals[:count],
        forecasts=frame.forecasts[:count],
        profiles={name: values[:count] for name, values in frame.profiles.items()},
        correlations={names: values[:count] for names, values in frame.correlations.items()},
    )


def campaign(seed: int, count: int, ensemble: Ensemble, fault: Fault = EXACT, **options: int) -> list[Frame]:
    """An exact control, and an arm on the same noise that has the fault."""
    rng = np.random.default_rng(seed)
    injections = Injections.drawn(rng, count)
    if ensemble == Ensemble.ZERO_NOISE:
        injections = injections.without_noise()
    suspect = ArmDesign("suspect", ensemble, "control", mismatches=frozenset({"waveform"}))
    control = arm(rng, injections, ArmDesign("control", ensemble), **options)
    return [control, arm(rng, injections, suspect, fault, **options)]
