"""How far a sampler's estimates scatter. The command imports this too, so it needs no library."""

MEAN_SCATTER = 1.3
"""The scatter of a posterior mean, over what its effective sample size implies.

Weights are themselves noisy. This covers the worst parameter in benchmarks/reseeding.py.
"""

EVIDENCE_SCATTER = 1.5
"""The same for a log evidence, over its stated error."""
