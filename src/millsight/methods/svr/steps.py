"""The weighted least-squares step of the solver, at three sizes of problem."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from millsight.methods.arrays import Floats, Ints, Singles
from millsight.methods.compiled import summing_kernel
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
    divide = _factorise(matrix.copy(), ridge[:, 0])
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


def two_level_step(matrix: Singles, centres: Ints, weights: Floats) -> Step:
    """The low-rank step within the span of the centres, and a gradient step outside it, where curvature is slight.

    This reaches the exact solution without factorising the whole matrix (compare Ma and Belkin 2017).
    """
    across = matrix[centres].T.astype(np.float64)
    newton = _normal_equations(across, across[centres], weights)
    project = _factorise(across[centres], 1e-4)

    def step(point: Point, pull: Floats) -> Point:
        downhill = (pull.T @ across).T - point.penalised[centres]
        within, bias = newton(downhill, pull.sum(axis=0))
        coefficients = (pull - point.coefficients) / 2
        coefficients[centres] += within - project(downhill) / 2
        penalised, transposed = np.empty_like(coefficients), np.ascontiguousarray(coefficients.T, np.float32)
        parallel_map(lambda rows: _multiply(matrix[rows], transposed, penalised[rows]), blocks(len(matrix), 1024))
        return Point(coefficients, bias, penalised, penalised + bias)

    return step


def _normal_equations(
    across: Floats, among: Floats, weights: Floats
) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
    """Given the downhill slopes of the centres' coefficients and of the bias, solve for their moves."""
    total = weights.sum()
    means = weights @ across / total
    system = among + 1e-4 * np.eye(len(among))  # centres may repeat
    for rows in blocks(len(across), 4096):
        part = across[rows] - means
        part *= np.sqrt(weights[rows, None])
        system += part.T @ part
    divide = _factorise(system, 1e-12 * np.trace(system))

    def solve(downhill: Floats, net: Floats) -> tuple[Floats, Floats]:
        coefficients = divide(downhill - np.outer(means, net))
        return coefficients, net / total - means @ coefficients

    return solve


def _factorise(system: Floats | Singles, ridge: Floats | float) -> Callable[[Floats], Floats]:
    system.flat[:: len(system) + 1] += ridge
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return lambda right: cho_solve(factor, right.astype(system.dtype), check_finite=False)


@summing_kernel
def _multiply(matrix: Singles, transposed: Singles, out: Floats) -> None:
    """With so few columns on the right, BLAS would spend its time repacking the matrix."""
    for i in range(len(matrix)):
        for k in range(len(transposed)):
            total = np.float32(0)
            for j in range(matrix.shape[1]):
                total += matrix[i, j] * transposed[k, j]
            out[i, k] = total
