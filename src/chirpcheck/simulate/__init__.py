"""Signals, noise and calibration errors."""

# LAL ends the process with a segmentation fault if it is the first to load OpenBLAS and LLVM's OpenMP.
import numpy  # noqa: F401
