"""Likelihoods, samplers and the exact check. Nothing here sees the truth."""

import numpy  # noqa: F401  LAL's bindings crash the process unless NumPy is loaded before them.
