"""How numba compiles the kernels."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
"""Everything but the promise of no infinities and no NaN, which log weights would break."""


def compiled(function: Function) -> Function:
    """A caller gets its own copy. Otherwise it would run one build of the callee when it has just been compiled and
    another when it comes from the cache, and with fast mathematics the two round differently."""
    return cast(Function, numba.njit(function, cache=True, forceinline=True, fastmath=FAST_MATH, error_model="numpy"))


def inlined(function: Function) -> Function:
    """For the inner loops, where a call would count references to each array that it is passed."""
    return cast(Function, numba.njit(function, inline="always", fastmath=FAST_MATH, error_model="numpy"))
