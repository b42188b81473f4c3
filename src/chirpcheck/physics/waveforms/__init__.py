"""Waveform models. Injection, recovery, residuals and PLAN's trials all get theirs from `models.waveform_model`."""

import numpy  # noqa: F401  LAL's bindings crash the process unless NumPy is loaded before them.
