"""Kernel matrices."""

from typing import Literal

import numpy as np

from millsight.methods import compiled
from millsight.methods.arrays import Array, Floats
from millsight.methods.threads import blocks, parallel_map

Kernel = Literal["rbf", "laplacian"]


def gram(kernel: Kernel, gamma: float, a: Floats, b: Floats, dtype: type = np.float64) -> Array:
    """``exp(-gamma * distances)``"""
    out = distances(kernel, a, b, dtype)

    def finish(rows: slice) -> None:
        out[rows] *= -float(gamma)
        np.exp(out[rows], out=out[rows])

    parallel_map(finish, _row_blocks(a, b))
    return out


def distances(kernel: Kernel, a: Floats, b: Floats, dtype: type = np.float64) -> Array:
    """From each row of `a` to each of `b`: squared Euclidean for "rbf", summed absolute differences for "laplacian"."""
    centre = b.mean(axis=0)  # far from the origin, digits would be lost
    a, b = np.ascontiguousarray(a - centre, dtype), np.ascontiguousarray(b - centre, dtype)
    if kernel == "rbf":
        left = np.column_stack([-2 * a, np.einsum("ij,ij->i", a, a), np.ones(len(a), dtype)])
        return left @ np.column_stack([b, np.ones(len(b), dtype), np.einsum("ij,ij->i", b, b)]).T
    out: Array = np.zeros((len(a), len(b)), dtype)
    by_input = np.ascontiguousarray(b.T)
    parallel_map(lambda rows: _add_manhattan(a[rows], by_input, out[rows]), _row_blocks(a, b))
    return out


def _row_blocks(a: Floats, b: Floats) -> list[slice]:
    return blocks(len(a), max(16, 2**17 // len(b)))


@compiled.kernel
def _add_manhattan(a: Array, by_input: Array, out: Array) -> None:
    """Four inputs at a time over a stretch of `out` that stays in the cache."""
    whole = len(by_input) - len(by_input) % 4
    for start in range(0, out.shape[1], 1024):
        stop = start + 1024
        for k in range(0, whole, 4):
            p, q = by_input[k, start:stop], by_input[k + 1, start:stop]
            r, s = by_input[k + 2, start:stop], by_input[k + 3, start:stop]
            for i in range(len(a)):
                row, w, x, y, z = out[i, start:stop], a[i, k], a[i, k + 1], a[i, k + 2], a[i, k + 3]
                for j in range(len(row)):
                    row[j] += (abs(w - p[j]) + abs(x - q[j])) + (abs(y - r[j]) + abs(z - s[j]))
    for i in range(len(a)):
        for k in range(whole, len(by_input)):
            w = a[i, k]
            for j in range(out.shape[1]):
                out[i, j] += abs(w - by_input[k, j])
