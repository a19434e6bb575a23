"""ReliefF, one pair of rows at a time."""

import numpy as np


def relieff(X, y, k, categorical=(), anchors=None):
    X = np.array(X, float)
    gaps, is_category = np.isnan(X), np.isin(np.arange(X.shape[1]), categorical)
    for f in range(X.shape[1]):
        present = sorted(X[~gaps[:, f], f])
        X[gaps[:, f], f] = max(present, key=present.count) if is_category[f] else np.median(present)
    span = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)

    def diff(i, j):
        return np.where(is_category, X[i] != X[j], abs(X[i] - X[j]) / span)

    sums, weights = np.zeros((2, X.shape[1])), np.zeros((2, X.shape[1]))
    for i in range(len(X)) if anchors is None else anchors:
        for label in np.unique(y):
            members = [j for j in np.flatnonzero(y == label) if j != i]
            nearest = sorted(members, key=lambda j: diff(i, j).sum())[:k]
            miss = int(label != y[i])
            prior = np.mean(y == label) / np.mean(y != y[i]) if miss else 1
            for j in nearest:
                weight = prior / len(nearest) * ~(gaps[i] | gaps[j])
                sums[miss] += weight * diff(i, j)
                weights[miss] += weight
    return sums[1] / weights[1] - sums[0] / weights[0]
