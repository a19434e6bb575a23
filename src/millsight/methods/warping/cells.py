"""Averaging samples over equal cells of a strip. The overlaps are found once, and serve every tag."""

from typing import NamedTuple

import numpy as np

from millsight.methods.arrays import Floats, Ints, Singles
from millsight.methods.compiled import kernel

_ABSURD = 1e18  # loggers write such values for "no reading", and their squares would overflow single precision


class Overlaps(NamedTuple):
    """Cell k is covered by `rows[starts[k]:starts[k + 1]]`, each to the extent of its weight."""

    starts: Ints
    rows: Ints
    weights: Floats


@kernel
def overlaps(rows: Ints, low: Floats, high: Floats, bounds: Ints, cells: int) -> tuple[Ints, Ints, Floats]:
    """Sample i is row `rows[i]`, and reaches from `low[i]` to `high[i]`, where 0 to 1 spans the cells.

    The samples of strip s are `bounds[s]` to `bounds[s + 1]`, in rising order and without overlap.
    """
    strips = len(bounds) - 1
    starts = np.zeros(strips * cells + 1, np.int64)
    found, weights = np.empty(len(rows) + len(starts), np.int64), np.empty(len(rows) + len(starts))
    count = 0
    for strip in range(strips):
        i = bounds[strip]
        for cell in range(cells):
            while i < bounds[strip + 1]:
                weight = min(high[i] * cells, cell + 1) - max(low[i] * cells, cell)
                if weight > 1e-9:
                    found[count], weights[count] = rows[i], weight
                    count += 1
                if high[i] * cells > cell + 1:
                    break
                i += 1
            starts[strip * cells + cell + 1] = count
    return starts, found[:count], weights[:count]


@kernel
def moments(values: Floats, starts: Ints, rows: Ints, weights: Floats, run: int) -> tuple[Singles, Singles]:
    """The mean in each cell, and the standard deviation in each `run` of cells. Gaps are skipped."""
    means, spreads = np.empty(len(starts) - 1, np.float32), np.empty((len(starts) - 1) // run, np.float32)
    for block in range(len(spreads)):
        origin = 0.0  # sums start from a value of the block, so that a steady signal has no spread at all
        for k in range(starts[block * run], starts[block * run + run]):
            if abs(values[rows[k]]) < _ABSURD:
                origin = values[rows[k]]
                break
        weight = total = squares = 0.0
        for cell in range(block * run, block * run + run):
            cell_weight = cell_total = 0.0
            for k in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
                gap = values[np.uint64(rows[k])] - origin
                if abs(gap) < _ABSURD:
                    cell_weight += weights[k]
                    cell_total += weights[k] * gap
                    squares += weights[k] * gap * gap
            means[cell] = origin + cell_total / cell_weight
            weight, total = weight + cell_weight, total + cell_total
        spreads[block] = np.sqrt(abs(squares / weight - (total / weight) ** 2))
    return means, spreads
