"""Kernel matrices."""

from typing import Literal

import numpy as np

from millsight.methods import compiled
from millsight.methods.arrays import Array, Floats
from millsight.methods.exponential import decay
from millsight.methods.threads import blocks, parallel_map

Kernel = Literal["rbf", "laplacian"]


class Centres:
    """Rows laid out once for measuring distances to them.

    A distance is the squared Euclidean one for "rbf", and the sum of absolute differences for "laplacian".
    """

    def __init__(self, kernel: Kernel, rows: Floats, dtype: type = np.float64) -> None:
        self._kernel, self._dtype = kernel, dtype
        self._mean = rows.mean(axis=0)  # far from the origin, digits would be lost
        moved: Array = np.asarray(rows - self._mean, dtype)
        if kernel == "rbf":
            self._by_input = np.column_stack([moved, np.ones(len(moved), dtype), np.einsum("ij,ij->i", moved, moved)]).T
        else:
            self._by_input = np.ascontiguousarray(moved.T)

    def distances(self, x: Floats) -> Array:
        """From each row of `x` to each centre."""
        return self._measure(x, None)

    def gram(self, gamma: float, x: Floats) -> Array:
        """``exp(-gamma * distances)``"""
        return self._measure(x, float(gamma))

    def _measure(self, x: Floats, gamma: float | None) -> Array:
        """Each block of rows goes from distance to kernel while it is in the cache."""
        a: Array = np.ascontiguousarray(x - self._mean, self._dtype)
        if self._kernel == "rbf":
            out = (
                np.concatenate([-2 * a, (a * a).sum(axis=1, keepdims=True), np.ones_like(a[:, :1])], 1) @ self._by_input
            )
        else:
            out = np.zeros((len(a), self._by_input.shape[1]), a.dtype)

        def finish(rows: slice) -> None:
            part = out[rows]
            if self._kernel != "rbf":
                _add_manhattan(a[rows], self._by_input, part)
            if gamma is not None and part.dtype == np.float64:
                _decay_all(part.reshape(-1), gamma)
            elif gamma is not None:
                np.exp(np.multiply(part, -gamma, out=part), out=part)

        parallel_map(finish, blocks(len(out), max(16, 2**16 // out.shape[1])))
        return out


def gram(kernel: Kernel, gamma: float, a: Floats, b: Floats, dtype: type = np.float64) -> Array:
    """The kernel of each row of `a` with each row of `b`."""
    return Centres(kernel, b, dtype).gram(gamma, a)


@compiled.summing_kernel
def _decay_all(distances: Floats, gamma: float) -> None:
    """NumPy vectorises the exponential in single precision, but on most processors not in double."""
    for k in range(len(distances)):
        distances[k] = decay(max(gamma * distances[k], 0.0))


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
