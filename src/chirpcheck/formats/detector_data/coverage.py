"""Whether a file's frequencies cover a band."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chirpcheck.errors import InputError

NARROWEST_GAP = 1.25  # as a ratio of frequencies


def require_band(path: Path, known: NDArray[np.float64], low: float, high: float) -> None:
    """A file covers a band up to the end of its last bin: releases often stop one bin short of Nyquist."""
    if low < known[0] * (1 - 1e-6) or high > known[-1] + min(known[-1] - known[-2], 0.01 * known[-1]) * 1.05:
        raise InputError(
            f"{path}: covers {known[0]:g} to {known[-1]:g} Hz, but the band is {low:g} to {high:g} Hz",
            "Bring f_low and f_high inside that range, or give a file that covers the band.",
        )


def missing_rows(known: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each step between rows, whether it is far wider than the others, on a linear and on a logarithmic grid."""
    linear, logarithmic = np.diff(known), np.diff(np.log(np.maximum(known, 1e-9)))
    is_wide = (linear > 10 * np.median(linear)) & (logarithmic > 10 * np.median(logarithmic))
    # A grid may be far finer in one part, so the steps beside this one count too.
    beside = np.minimum(np.r_[np.inf, logarithmic[:-1]], np.r_[logarithmic[1:], np.inf])
    is_sudden = (logarithmic > 10 * beside) & (
        linear > 10 * np.minimum(np.r_[np.inf, linear[:-1]], np.r_[linear[1:], np.inf])
    )
    return np.asarray((is_wide | is_sudden) & (logarithmic > np.log(NARROWEST_GAP)))


def refuse_gaps(path: Path, known: NDArray[np.float64], is_gap: NDArray[np.bool_], low: float, high: float) -> None:
    for step in np.flatnonzero(is_gap & (known[1:] > low) & (known[:-1] < high)):
        raise InputError(
            f"{path}: has no rows between {known[step]:g} and {known[step + 1]:g} Hz, a gap too wide to interpolate",
            "Restore the missing rows.",
        )
