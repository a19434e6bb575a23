"""Dash and Liu's entropy, a pair at a time."""

import math
from itertools import combinations

import numpy as np


def table_entropy(X, categorical):
    varying = [k for k in range(X.shape[1]) if len({v for v in X[:, k] if not math.isnan(v)}) > 1]
    spans = {k: np.nanmax(X[:, k]) - np.nanmin(X[:, k]) for k in varying}
    pairs = []
    for a, b in combinations(X, 2):
        both = [k for k in varying if not math.isnan(a[k] - b[k])]
        matches = [a[k] == b[k] for k in both if categorical[k]]
        squares = [((a[k] - b[k]) / spans[k]) ** 2 for k in both if not categorical[k]]
        pairs.append((matches, len(squares), math.sqrt(sum(squares) / len(squares)) if squares else 0.0))
    distances = [distance for _, count, distance in pairs if count]
    alpha = math.log(2) / np.mean(distances) if sum(distances) else 0.0
    total = 0.0
    for matches, count, distance in pairs:
        if matches or count:
            similarity = (sum(matches) + count * math.exp(-alpha * distance)) / (len(matches) + count)
            total -= sum(p * math.log2(p) for p in (similarity, 1 - similarity) if p > 0)
    return total


def entropies_without(X, categorical):
    return [table_entropy(np.delete(X, k, axis=1), np.delete(categorical, k)) for k in range(X.shape[1])]


def backward_order(X, categorical):
    left, dropped = list(range(X.shape[1])), []
    while len(left) > 1:
        whole = table_entropy(X[:, left], categorical[left])
        changes = np.abs(np.subtract(entropies_without(X[:, left], categorical[left]), whole))
        dropped.append(left.pop(changes.argmin()))
    return left + dropped[::-1]
