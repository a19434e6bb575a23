"""The weighted least-squares step of the solver, at three sizes of problem."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from millsight.methods.arrays import Floats, Ints, Singles
from millsight.methods.compiled import summing_kernel
from millsight.methods.svr.cholesky import factorise
from millsight.methods.threads import blocks, parallel_map


class Point(NamedTuple):
    """A solution, or a move of one. `penalised` is the centres' kernel matrix times the coefficients."""

    coefficients: Floats
    bias: Floats
    penalised: Floats
    fitted: Floats

    def plus(self, step: float, move: "Point") -> "Point":
        return Point(*(own + step * other for own, other in zip(self, move)))


Step = Callable[[Point, Floats], Point]
"""The move from a point, given each row's weighted error."""


def direct_step(matrix: Floats | Singles, weights: Floats) -> Step:
    """Solve (K + 1/w) dβ + db = (pull - β) / w, with Σ dβ = 0."""
    ridge = np.maximum(1 / weights, 1e-10)[:, None]
    divide = factorise(matrix.copy(), ridge[:, 0])
    of_ones = divide(np.ones_like(ridge))

    def step(point: Point, pull: Floats) -> Point:
        wanted = (pull - point.coefficients) * ridge
        bias = of_ones[:, 0] @ wanted / of_ones.sum()
        coefficients = divide(wanted) - of_ones * bias
        fitted = wanted - coefficients * ridge
        return Point(coefficients, bias, fitted - bias, fitted)

    return step


def low_rank_step(across: Floats, centres: Ints, weights: Floats) -> Step:
    """Only the rows `centres` have coefficients (Nyström). `across` is the kernel of all rows with those."""
    among = across[centres]
    newton = _normal_equations(across, among, weights)

    def step(point: Point, pull: Floats) -> Point:
        coefficients, bias = newton((pull.T @ across).T - point.penalised, pull.sum(axis=0))
        return Point(coefficients, bias, among @ coefficients, across @ coefficients + bias)

    return step


def two_level_step(upper: list[Singles], across: Floats, centres: Ints, weights: Floats) -> Step:
    """The low-rank step within the span of the centres, and a gradient step outside it, where curvature is slight.

    This reaches the exact solution without factorising the whole matrix (compare Ma and Belkin 2017). `upper` is the
    matrix from the diagonal rightwards, in blocks of rows.
    """
    among = across[centres] + 1e-4 * np.eye(len(centres))  # centres may repeat
    newton, project = _normal_equations(across, among, weights), factorise(among, 0.0)
    # The curvature left outside the span is about the unexplained part of a row, times the rows for each centre.
    probes = across[:: len(across) // 32].T
    unexplained = max(1 - np.mean((probes * project(probes)).sum(axis=0)), 0)
    length = 1 / (1 + weights.mean() * unexplained * len(across) / len(centres))
    size, narrow = len(across), across.astype(np.float32)

    def step(point: Point, pull: Floats) -> Point:
        downhill = _transposed_product(narrow, pull - point.coefficients)
        within, bias = newton(downhill, pull.sum(axis=0))
        coefficients = (pull - point.coefficients) * length
        coefficients[centres] += within - project(downhill) * length
        singles = np.ascontiguousarray(coefficients.T, np.float32)
        parts = parallel_map(lambda block: _symmetric_product(block, singles), upper)
        penalised = np.sum(parts, axis=0, dtype=np.float64).reshape(-1, size).T
        return Point(coefficients, bias, penalised, penalised + bias)

    return step


def _normal_equations(
    across: Floats, among: Floats, weights: Floats
) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
    """Given the downhill slopes of the centres' coefficients and of the bias, solve for their moves."""
    total = weights.sum()
    means = weights @ across / total
    system = among.copy()
    for rows in blocks(len(across), 4096):
        part = across[rows] - means
        part *= np.sqrt(weights[rows, None])
        system += part.T @ part
    divide = factorise(system, 1e-14 * np.trace(system))

    def solve(downhill: Floats, net: Floats) -> tuple[Floats, Floats]:
        coefficients = divide(downhill - np.outer(means, net))
        return coefficients, net / total - means @ coefficients

    return solve


@summing_kernel
def _symmetric_product(block: Singles, vectors: Singles) -> Singles:
    """A block's part of the matrix times each vector, reading each entry once. Memory is what limits this."""
    out = np.zeros_like(vectors)
    first, rows = vectors.shape[1] - block.shape[1], len(block)
    for i in range(rows):
        square, rest = block[i, :rows], block[i, rows:]
        for k in range(len(vectors)):
            own, total = vectors[k, first + i], np.float32(0)
            near, far, mirrored = vectors[k, first:], vectors[k, first + rows :], out[k, first + rows :]
            for j in range(rows):
                total += square[j] * near[j]
            for j in range(len(rest)):
                total += rest[j] * far[j]
                mirrored[j] += rest[j] * own
            out[k, first + i] = total
    return out


@summing_kernel
def _transposed_product(matrix: Singles, vectors: Floats) -> Floats:
    """Not left to BLAS, whose threads would go on spinning while ours need the cores."""
    out = np.zeros((vectors.shape[1], matrix.shape[1]))
    for i in range(len(matrix)):
        for k in range(len(out)):
            weight = vectors[i, k]
            for j in range(matrix.shape[1]):
                out[k, j] += weight * matrix[i, j]
    return out.T
