"""The exact check: samples of the fast likelihood are thinned, and the rest reweighted to the exact one."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from chirpcheck.infer.arrays import Columns, Real, concatenate, take
from chirpcheck.infer.importance import Batch
from chirpcheck.infer.problem import Problem
from chirpcheck.infer.weights import effective_size, normalised, pareto_k, thinning_threshold


@dataclass(frozen=True)
class Checked:
    samples: Columns
    weights: Real
    ess: float
    exact_efficiency: float
    log_mean_correction: float
    """The log of the exact evidence over the fast one."""
    pareto_k: float
    effective_points: float


class ExactCheck:
    """Each draw has one priority, so asking for more samples keeps every exact likelihood that is already paid for."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.drawn = 0
        self.log_weights, self._priorities, self._exact = np.empty(0), np.empty(0), np.empty(0)
        self._batches: list[Batch] = []

    def add(self, batch: Batch) -> None:
        """Early batches, from before the proposal had learnt, are dropped once the later ones are worth more alone."""
        count = len(batch.log_weights)
        self._batches.append(batch)
        log_weights = np.r_[self.log_weights, batch.log_weights]
        starts = np.cumsum([0, *(len(earlier.log_weights) for earlier in self._batches[:-1])])
        first = int(np.argmax([effective_size(normalised(log_weights[start:])) for start in starts]))
        self._batches, rows = self._batches[first:], slice(starts[first], None)
        self.drawn = sum(kept.size for kept in self._batches)
        self.log_weights = log_weights[rows]
        self._priorities = np.r_[self._priorities, self.problem.rng.random(count)][rows]
        self._exact = np.r_[self._exact, np.full(count, np.nan)][rows]

    @property
    def ess(self) -> float:
        """Before thinning and checking."""
        return effective_size(normalised(self.log_weights)) if len(self.log_weights) else 0.0

    @property
    def log_fast_evidence(self) -> float:
        return float(logsumexp(self.log_weights) - np.log(self.drawn))

    def run(self, size: float) -> Checked:
        """Check about `size` effective samples."""
        weights = normalised(self.log_weights)
        threshold = max(thinning_threshold(weights, size), 0.1 * (weights @ weights))
        kept = np.flatnonzero(weights > self._priorities * threshold)
        samples = take(concatenate([batch.samples for batch in self._batches]), kept)
        points, names, fast = (samples.pop(name) for name in ("effective_points", "point", "log_likelihood"))
        new = np.isnan(self._exact[kept])
        if new.any():
            self._exact[kept[new]] = self.problem.exact.log_likelihood_ratios(take(samples, new))
        exact, before = self._exact[kept], np.maximum(weights[kept], threshold)
        before /= before.sum()
        if not np.isfinite(exact).any():
            raise RuntimeError("the waveform is not finite for any posterior sample")
        log_after = np.log(before) + exact - fast
        after, corrections = normalised(log_after), normalised(exact - fast)
        # Samples that share an extrinsic point count as one.
        ess = effective_size(np.bincount(np.unique(names, return_inverse=True)[1], after))
        efficiency = float((before @ corrections) ** 2 / (before @ corrections**2))
        weights[kept] *= corrections / (before @ corrections)
        return Checked(
            take(samples | {"log_likelihood": exact}, after > 0),
            after[after > 0],
            ess,
            efficiency,
            float(logsumexp(log_after)),
            pareto_k(weights),
            float(np.quantile(points, 0.5, weights=after, method="inverted_cdf")),
        )
