"""Array types, and the normal form that kernels take: each new dtype, layout or flag would compile again."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Floats = np.ndarray[Any, np.dtype[np.float64]]
Singles = np.ndarray[Any, np.dtype[np.float32]]
Ints = np.ndarray[Any, np.dtype[np.int64]]
Indices = np.ndarray[Any, np.dtype[np.int32]]
Flags = np.ndarray[Any, np.dtype[np.bool_]]
Array = np.ndarray[Any, Any]


def floats(values: ArrayLike) -> Floats:
    """Contiguous, writable float64, copied only if need be."""
    array = np.asarray(values, np.float64, order="C")  # np.require takes a tenth of a single row's scoring
    return array if array.flags.writeable else array.copy()


def columns(values: ArrayLike, name: str) -> Floats:
    """One or many variables as a matrix with a row per sample."""
    matrix = floats(values)
    if matrix.ndim not in (1, 2) or matrix.size == 0:
        raise ValueError(f"{name} must be a non-empty vector or matrix, not an array of shape {matrix.shape}")
    return matrix.reshape(len(matrix), -1)


def thinned(rows: Array, most: int) -> Array:
    """At most so many rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def expect_shape(array: Array, *shape: int) -> None:
    """Guard for stored arrays: kernels do not check their bounds."""
    if array.shape != shape:
        raise ValueError(f"an array has shape {array.shape} where {shape} is needed")


def expect_below(indices: Array, stop: int, start: int = 0) -> None:
    """Guard for stored indices."""
    if indices.size and (indices.min() < start or indices.max() >= stop):
        raise ValueError(f"an index lies outside {start} to {stop - 1}")
