"""The distance from a case to each fault's known cases."""

import numpy as np


def distances(row, known, faults, weights):
    present = ~np.isnan(row)
    squares = (weights * (known - row) ** 2)[:, present].sum(axis=1) * weights.sum() / weights[present].sum()
    means = []
    for fault in np.unique(faults):
        nearest = np.sqrt(np.sort(squares[faults == fault]))
        means.append(np.pad(nearest, (0, 2), "edge")[:3].mean() if nearest[0] else 0.0)
    return means
