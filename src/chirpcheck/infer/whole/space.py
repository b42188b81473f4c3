"""What is sampled for a whole waveform: all that the model itself is given, except the distance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from chirpcheck.infer.problem import Problem
from chirpcheck.infer.sampling.cube import Cube, normal_scores
from chirpcheck.infer.whole.guide import Guide, Mode
from chirpcheck.infer.whole.likelihood import DRAWN
from chirpcheck.infer.whole.phase import FOURIER, Convention, Dephasing
from chirpcheck.infer.whole.stand_in import lacked, mildest
from chirpcheck.numerics.arrays import Columns, Real, take
from chirpcheck.numerics.weights import resample
from chirpcheck.physics.parameters import PLACEMENT

TRIALS = 16
"""Binaries on which the model's convention for the phase is measured."""


class Binaries(NamedTuple):
    """Those of some points that the prior allows."""

    allowed: NDArray[np.bool_]
    log_prior: Real
    """Over the standard normal's density."""
    for_model: Columns
    for_stand_in: Columns
    """With the phase in its own convention, and without the parameters that it lacks."""


class WholeSpace:
    """Standard normal scores of the cube's coordinates, and then of the spline nodes."""

    def __init__(self, problem: Problem, guide: Guide) -> None:
        self.problem, priors = problem, problem.priors
        names = priors.keys() - {*DRAWN, *PLACEMENT}
        self.cube = Cube(priors, names, problem.network, problem.analysis.cosmology, never_empty=True)
        self.phase_axis = self.cube.names.index("phase") if "phase" in self.cube.names else None
        self.lead = 0.0
        """Of the model's phase over the stand-in's, in turns of the orbit."""
        self._lacked = lacked(guide.problem.exact.model)
        self._mildest = mildest(problem.exact.model, priors, self._lacked)
        if self.phase_axis is not None:
            heard = (np.abs(guide.fit * problem.exact.noise.whitening) ** 2).sum(axis=0)
            self._dephasing = Dephasing(problem, guide.harmonics, guide.best, heard)
            rows = resample(guide.leading.weights, TRIALS, problem.rng)
            trials, _ = self._plain(guide.leading.scores(self.cube, problem.rng)[rows])
            dephasing = self._dephasing(self._known(trials))
            self.convention = Convention.measured(problem, guide.problem, self.mild(trials), dephasing)

    def __call__(self, scores: Real) -> Binaries:
        columns, log_prior = self._plain(scores)
        allowed = np.isfinite(log_prior)
        ours = take(columns, allowed)
        theirs = self._known(ours)
        if self.phase_axis is not None and allowed.any():
            turns, dephasing = ndtr(scores[allowed, self.phase_axis]), self._dephasing(theirs)
            ours["phase"] = self._phases(self.convention.phase(turns, dephasing) + self.lead)
            theirs["phase"] = self._phases(FOURIER.phase(turns, dephasing))
        return Binaries(allowed, log_prior[allowed], ours, theirs)

    def scores(self, mode: Mode, rows: NDArray[np.intp]) -> Real:
        """Of some of the stand-in's samples."""
        scores = mode.scores(self.cube, self.problem.rng)[rows]
        if self.phase_axis is not None:
            turns = FOURIER.coordinate(ndtr(scores[:, self.phase_axis]), self._dephasing(take(mode.samples, rows)))
            scores[:, self.phase_axis] = normal_scores(turns % 1)
        return scores

    def mild(self, binaries: Columns) -> Columns:
        """With what the stand-in lacks at its least effect."""
        return binaries | {name: np.full_like(binaries[name], value) for name, value in self._mildest.items()}

    def _known(self, binaries: Columns) -> Columns:
        return {name: values for name, values in binaries.items() if name not in self._lacked}

    def _phases(self, turns: Real) -> Real:
        return np.asarray(self.cube.priors["phase"].rescale(turns % 1))

    def _plain(self, scores: Real) -> tuple[Columns, Real]:
        columns, log_prior = self.cube(ndtr(scores[:, : len(self.cube)]))
        return columns | self.problem.exact.splines.from_normal(scores[:, len(self.cube) :]), log_prior
