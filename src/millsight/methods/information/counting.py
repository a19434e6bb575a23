"""Kernels that count two-way tables and know what chance alone would put in them."""

import math

import numpy as np

from millsight.methods.arrays import Array, Floats, Ints
from millsight.methods.compiled import kernel

# Above this expected count, a series in the moments is within 0.002 nats of the exact sum over a cell.
_SERIES_FROM = 10.0


@kernel
def _cell_excess(a: int, b: int, n: int) -> float:
    """E[k log(k / mean)] for the hypergeometric count k of a cell whose margins are `a` and `b`."""
    mean = a * b / n
    if a == n or b == n:
        return 0.0
    if mean > _SERIES_FROM:
        variance = mean * (n - a) / n * (n - b) / (n - 1)
        skew = variance * (n - 2 * a) / n * (n - 2 * b) / (n - 2)
        return variance / (2 * mean) - skew / (6 * mean**2) + variance**2 / (4 * mean**3)
    weight, weights, total = 1.0, 0.0, 0.0
    for k in range(max(0, a + b - n), min(a, b) + 1):
        weights += weight
        if k:
            total += weight * k * math.log(k / mean)
        weight *= (a - k) / (k + 1) * (b - k) / (n - a - b + k + 1)
        if weight < 1e-12 * weights:
            break
    return total / weights


@kernel
def chance_information(rows: Ints, columns: Ints) -> float:
    """Mean mutual information in bits over all shuffles with these margins. Sorted margins are quicker."""
    n = rows.sum()
    total = row_total = cell = 0.0
    for i in range(len(rows)):
        if i == 0 or rows[i] != rows[i - 1]:
            row_total = 0.0
            for j in range(len(columns)):
                if j == 0 or columns[j] != columns[j - 1]:
                    cell = _cell_excess(rows[i], columns[j], n)
                row_total += cell
        total += row_total
    return total / n / math.log(2)


@kernel
def count_levels(codes: Array, width: int) -> Ints:
    counts = np.zeros((len(codes), width), np.int64)
    for variable in range(len(codes)):
        for level in codes[variable]:
            counts[variable, level] += 1
    return counts


@kernel
def pair_information(
    codes: Array, margins: Ints, sizes: Ints, pivot: int, start: int, stop: int, k_log_k: Floats
) -> Floats:
    """For variables `start` to `stop` against `pivot`: joint entropy, and the information that chance would give."""
    n = codes.shape[1]
    found = np.empty((2, stop - start))
    first = codes[pivot]
    for variable in range(start, stop):
        second, width = codes[variable], np.uint64(sizes[variable])
        table = np.zeros(sizes[pivot] * sizes[variable], np.uint32)
        for i in range(n):
            table[np.uint64(first[i]) * width + np.uint64(second[i])] += np.uint32(1)
        total = 0.0
        for count in table:
            total += k_log_k[count]
        found[0, variable - start] = (k_log_k[n] - total) / n
        found[1, variable - start] = chance_information(
            margins[pivot, : sizes[pivot]], margins[variable, : sizes[variable]]
        )
    return found
