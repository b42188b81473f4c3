"""Names for the arrays that the packages pass about."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Real = NDArray[np.float64]
Complex = NDArray[np.complex128]
Single = NDArray[np.complex64]
SingleReal = NDArray[np.float32]
Columns = dict[str, Real]
"""Samples, with one array for each parameter."""


def take(columns: Mapping[str, Real], rows: Any) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def concatenate(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def rows_of(columns: Mapping[str, Real]) -> Iterator[dict[str, float]]:
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, values, strict=True))


def as_columns(row: Mapping[str, float]) -> Columns:
    return {name: np.array([value], float) for name, value in row.items()}
