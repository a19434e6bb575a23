"""ReliefF weights (Kononenko 1994) from plain arrays."""

import math

import numpy as np

from millsight.methods.arrays import Array, Flags, Floats, Ints
from millsight.methods.relief.kernels import screen, tally
from millsight.methods.threads import blocks, parallel_map

_GRID = 2.0**36
"""Scaled values are multiples of 1 / _GRID. Their sums are exact, so ties fall the same way in any column order."""
_TILE = 512
"""The most rows screened at a time, so that their running sums stay in the first-level cache."""
_GROUP, _WIDE_GROUP = 128, 32
"""Columns that share 16 bits. Rounding errors add up over a wide table, so its codes must be finer."""
_ANCHORS = 16
"""Anchors that share one pass over the table."""
_INDICATORS = 8
"""Screening columns for a category. Levels beyond it share columns, which only lets more rows through."""


def relieff_weights(
    X: Floats,
    classes: Ints,
    n_neighbors: int = 10,
    anchors: Ints | None = None,
    categorical: Flags | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """Each column's mean difference to the nearest misses, less that to the nearest hits.

    Parameters
    ----------
    X
        A row per sample, with NaN for gaps.
    classes
        Each row's class, numbered from 0.
    n_neighbors
        Hits, and misses from each other class, to find for each anchor.
    anchors
        The rows to start from. By default, all.
    categorical
        Which columns hold categories, whose difference is 0 or 1.
    n_jobs
        Threads. By default, one per core.

    Examples
    --------
    >>> relieff_weights(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 0, 1, 1]), 1).tolist()
    [1.0, -1.0]
    """
    categorical = np.zeros(X.shape[1], bool) if categorical is None else categorical
    order = np.argsort(classes, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(classes))]
    chosen = np.arange(len(X)) if anchors is None else np.sort(np.argsort(order)[anchors])
    values, known = _scaled(np.ascontiguousarray(X[order]), categorical)
    codes, tile, group, slack = _coded(values, categorical)
    tiles = np.ascontiguousarray(codes.reshape(-1, tile, codes.shape[1]).transpose(0, 2, 1))
    totals = codes.sum(axis=1, dtype=np.int32)
    k = min(int(n_neighbors), int(np.diff(starts).max()))

    def visit(task: slice) -> Floats:
        sums, rough = np.zeros((4, X.shape[1])), np.empty((step, len(codes)), np.int32)
        for first in range(task.start, task.stop, step):
            batch = chosen[first : min(first + step, task.stop)]
            screen(tiles, codes, totals, group, np.append(batch, batch[0]) if len(batch) % 2 else batch, rough)
            tally(values, known, starts, batch, rough, slack, k, sums)
        return sums

    step = _ANCHORS * max(1, 16_384 // len(codes))
    tasks = blocks(len(chosen), max(step, len(chosen) // 64))
    hits, hit_weight, misses, miss_weight = np.sum(parallel_map(visit, tasks, n_jobs), axis=0)
    return misses / np.maximum(miss_weight, 1e-300) - hits / np.maximum(hit_weight, 1e-300)


def _scaled(values: Floats, categorical: Flags) -> tuple[Floats, Floats]:
    """In place: numbers go to 0 ... 1 and categories to 0, 1, 2 ..., so that any difference is min(|a - b|, 1)."""
    gaps = np.isnan(values)
    for column in np.flatnonzero(gaps.any(axis=0)):
        present = values[~gaps[:, column], column]
        values[gaps[:, column], column] = _typical(present, categorical[column]) if len(present) else 0.0
    levels = {column: np.unique(values[:, column], return_inverse=True)[1] for column in np.flatnonzero(categorical)}
    values -= values.min(axis=0)
    span = values.max(axis=0)
    values /= np.where(span > 0, span, 1.0) / _GRID
    np.rint(values, out=values)
    values /= _GRID
    for column, level in levels.items():
        values[:, column] = level
    return values, 1.0 - gaps if gaps.any() else np.empty((0, 0))


def _typical(present: Floats, is_category: bool) -> float:
    if not is_category:
        return float(np.median(present))
    levels, counts = np.unique(present, return_counts=True)
    return float(levels[counts.argmax()])


def _coded(values: Floats, categorical: Flags) -> tuple[Array, int, int, int]:
    """Integer codes padded to whole tiles, the sizes of a tile and a group, and twice the most a distance is off."""
    counts = values.max(axis=0).astype(int) + 1
    many = np.flatnonzero(categorical & (counts > 2))
    plain = values
    if len(many):
        halves = [0.5 * (values[:, [c]] % _INDICATORS == np.arange(min(counts[c], _INDICATORS))) for c in many]
        plain = np.hstack([np.delete(values, many, axis=1), *halves])
    rows, width = plain.shape
    group = _GROUP if width <= 2 * _GROUP else _WIDE_GROUP
    tile = math.ceil(rows / math.ceil(rows / _TILE) / 64) * 64
    unit = min(65_535 // min(width, group), 2**29 // width) // 2 * 2
    exact = plain * unit
    codes = np.zeros((rows + -rows % tile, width + -width % 4), np.uint16)
    codes[:rows, :width] = exact + 0.5
    exact -= codes[:rows, :width]
    rounding = np.abs(exact, out=exact).sum(axis=1).max()
    return codes, tile, group, int(4 * rounding) + 1 + unit * int((counts[many] > _INDICATORS).sum())


def leading_share(weights: Floats, share: float) -> int:
    """How many of the largest weights make up `share` of the positive total, and at least one.

    >>> leading_share(np.array([0.1, 0.6, -0.2, 0.3]), 0.85)
    2
    """
    total = np.cumsum(np.sort(np.maximum(weights, 0))[::-1])
    return int(np.searchsorted(total, share * total[-1])) + 1
