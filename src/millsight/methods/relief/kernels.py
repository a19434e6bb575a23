"""Exact nearest hits and misses, found by screening every pair in 16-bit integers and measuring only the survivors."""

import numpy as np

from millsight.methods.arrays import Array, Floats, Indices, Ints
from millsight.methods.compiled import inlined, kernel, summing_kernel

LANES = 64
"""Width of the vectorised passes over one anchor's distances."""


@kernel
def screen(tiles: Array, codes: Array, totals: Indices, group: int, anchors: Ints, rough: Indices) -> None:
    """Manhattan distances between codes, as |a - b| = a + b - 2 min(a, b). Anchors come in twos, columns in fours.

    A `group` of columns is summed in 16 bits before the sum is moved to 32.
    """
    _, width, size = tiles.shape
    left, right = np.empty(size, np.uint16), np.empty(size, np.uint16)
    for t in range(len(tiles)):
        tile, span = tiles[t], slice(t * size, (t + 1) * size)
        for i in range(0, len(anchors), 2):
            a, b, sums = codes[anchors[i]], codes[anchors[i + 1]], totals[span]
            to_a, to_b = rough[i, span], rough[i + 1, span]
            total_a, total_b = totals[anchors[i]], totals[anchors[i + 1]]
            for j in range(size):
                to_a[j], to_b[j] = sums[j] + total_a, sums[j] + total_b
            for first in range(0, width, group):
                for j in range(size):
                    left[j] = right[j] = 0
                for f in range(first, min(first + group, width), 4):
                    a0, a1, a2, a3 = a[f], a[f + 1], a[f + 2], a[f + 3]
                    b0, b1, b2, b3 = b[f], b[f + 1], b[f + 2], b[f + 3]
                    c0, c1, c2, c3 = tile[f], tile[f + 1], tile[f + 2], tile[f + 3]
                    for j in range(size):
                        p, q, r, s = c0[j], c1[j], c2[j], c3[j]
                        left[j] += min(p, a0) + min(q, a1) + min(r, a2) + min(s, a3)
                        right[j] += min(p, b0) + min(q, b1) + min(r, b2) + min(s, b3)
                for j in range(size):
                    to_a[j] -= 2 * left[j]
                    to_b[j] -= 2 * right[j]


@inlined
def _ceiling(rough: Indices, lanes: Indices, count: int) -> int:
    """A value that at least `count` entries do not exceed: the count-th smallest of the minima of interleaved lanes."""
    width = len(lanes)
    for j in range(width):
        lanes[j] = 2**30
    for first in range(0, len(rough), width):
        part = rough[first : first + width]
        for j in range(len(part)):
            lanes[j] = min(lanes[j], part[j])
    ceiling = 2**30
    for i in range(width):
        value, below = lanes[i], 0
        for j in range(width):
            below += lanes[j] <= value
        ceiling = min(ceiling, value if below >= count else 2**30)
    return ceiling


@inlined
def _survivors(rough: Indices, ceiling: int, out: Ints) -> int:
    count = 0
    for j in range(len(rough)):
        out[count] = j
        count += rough[j] <= ceiling
    return count


@inlined
def _insert(distances: Floats, nearest: Ints, held: int, distance: float, row: int) -> int:
    """Keep the nearest rows in order. Of equally near rows the earlier stays."""
    place = min(held, len(nearest) - 1)
    if held == len(nearest) and distance >= distances[place]:
        return held
    while place > 0 and distances[place - 1] > distance:
        distances[place], nearest[place] = distances[place - 1], nearest[place - 1]
        place -= 1
    distances[place], nearest[place] = distance, row
    return min(held + 1, len(nearest))


@summing_kernel
def tally(
    values: Floats, known: Floats, starts: Ints, anchors: Ints, rough: Indices, slack: int, k: int, sums: Floats
) -> None:
    """Add to `sums` each column's differences to the hits, their weight, its differences to the misses, and theirs.

    Rows are sorted by class, and class c begins at `starts[c]`. `known` is 0 at a gap and 1 elsewhere, or is empty.
    A row more than `slack` beyond the k-th rough distance cannot be among the k nearest.
    """
    rows, width = values.shape
    lanes = np.empty(LANES * (1 + 2 * k // LANES), np.int32)
    survivors, nearest, distances = np.empty(rows + 1, np.int64), np.empty(k, np.int64), np.empty(k)
    for i in range(len(anchors)):
        anchor, own = anchors[i], 0
        while starts[own + 1] <= anchor:
            own += 1
        others = rows - (starts[own + 1] - starts[own])
        for c in range(len(starts) - 1):
            members, held = rough[i, starts[c] : starts[c + 1]], 0
            for s in range(_survivors(members, _ceiling(members, lanes, k + (c == own)) + slack, survivors)):
                row, distance = starts[c] + survivors[s], 0.0
                for f in range(width):
                    distance += min(abs(values[anchor, f] - values[row, f]), 1.0)
                if row != anchor:
                    held = _insert(distances, nearest, held, distance, row)
                if held == k and distances[k - 1] == 0:
                    break
            side = 0 if c == own else 2
            for s in range(held):
                row, share = nearest[s], (1.0 if c == own else len(members) / others) / held
                for f in range(width):
                    weight = share * known[anchor, f] * known[row, f] if len(known) else share
                    sums[side, f] += weight * min(abs(values[anchor, f] - values[row, f]), 1.0)
                    sums[side + 1, f] += weight
