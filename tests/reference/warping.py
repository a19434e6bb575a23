"""DTW on the full matrix."""

from fractions import Fraction

import numpy as np


def in_band(i, j, n, m, window):
    """Within `window` samples of the longer series from the line, or within half a sample of the shorter one."""
    if n > m:
        return in_band(j, i, m, n, window)
    if window is None or n == 1:
        return True
    slope = Fraction(m - 1, n - 1)
    return abs(j - i * slope) <= max(window, slope / 2)


def cost_matrix(x, y, cost):
    x, y = np.reshape(x, (len(x), -1)), np.reshape(y, (len(y), -1))
    squares = ((x[:, None] - y[None]) ** 2).sum(axis=2)
    return squares if cost == "squared" else np.sqrt(squares)


def dtw_distance(x, y, window=None, cost="euclidean", penalty=0.0):
    costs = cost_matrix(x, y, cost)
    n, m = costs.shape
    total = np.full((n + 1, m + 1), np.inf)
    total[0, 0] = 0
    for i in range(n):
        for j in range(m):
            if in_band(i, j, n, m, window):
                best = min(total[i, j], total[i, j + 1] + penalty, total[i + 1, j] + penalty)
                total[i + 1, j + 1] = costs[i, j] + best
    return total[n, m]
