"""One waveform's share of a recovery: what the fast and the general path start from, and what they return."""

from dataclasses import dataclass, field

import numpy as np
from bilby.core.prior import PriorDict

from chirpcheck.campaign.recover import Analysis
from chirpcheck.infer.likelihood.exact import ExactLikelihood
from chirpcheck.numerics.arrays import Columns, Real
from chirpcheck.physics.network import Network

HEAVY_TAIL = 0.7


@dataclass(frozen=True)
class Problem:
    exact: ExactLikelihood
    priors: PriorDict
    network: Network
    rng: np.random.Generator

    @property
    def analysis(self) -> Analysis:
        return self.exact.analysis


@dataclass(frozen=True)
class Solution:
    samples: Columns
    """With the exact `log_likelihood`."""
    weights: Real
    ess: float
    log_evidence: float
    """Against noise alone."""
    log_evidence_error: float
    likelihood_calls: int
    exact_efficiency: float = 1.0
    pareto_k: float | None = None
    effective_points: float | None = None
    refinements: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    @property
    def doubts(self) -> list[str]:
        """The path's own flags, and the one that holds for any importance weights."""
        if self.pareto_k is not None and self.pareto_k > HEAVY_TAIL and self.weights.max() > 0.02:
            return [*self.flags, f"the weights have a heavy tail (Pareto k {self.pareto_k:.2f})"]
        return self.flags
