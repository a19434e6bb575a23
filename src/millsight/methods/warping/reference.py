"""Choosing the trace that the others are aligned to."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from millsight.methods.arrays import Floats
from millsight.methods.threads import parallel_map

MOST_CANDIDATES = 24


def medoid(traces: Sequence[Floats], distance: Callable[[Floats, Floats], float], n_jobs: int | None = None) -> int:
    """The index of the trace nearest to the others, among at most 24 spread evenly through the list.

    Distances count per sample, or the shortest trace would tend to win.

    >>> medoid([np.array([0.0]), np.array([5.0]), np.array([4.0])], lambda x, y: abs(x - y).sum())
    2
    """
    candidates = np.linspace(0, len(traces) - 1, min(len(traces), MOST_CANDIDATES)).round().astype(int)

    def per_sample(pair: tuple[int, int]) -> float:
        x, y = traces[candidates[pair[0]]], traces[candidates[pair[1]]]
        return distance(x, y) / (len(x) + len(y))

    pairs = list(combinations(range(len(candidates)), 2))
    totals = np.zeros(len(candidates))
    for pair, value in zip(pairs, parallel_map(per_sample, pairs, n_jobs)):
        totals[list(pair)] += value
    return int(candidates[totals.argmin()])
