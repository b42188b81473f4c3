"""How numba compiles the kernels."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
"""Everything but the promise of no infinities and no NaN, which log weights would break."""


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(function, cache=True, fastmath=FAST_MATH, error_model="numpy"))


def inlined(function: Function) -> Function:
    """For the inner loops, where a call would count references to each array that it is passed."""
    return cast(Function, numba.njit(function, inline="always", fastmath=FAST_MATH, error_model="numpy"))
