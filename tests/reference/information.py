"""Entropy, mutual information and mRMR by their definitions, for discrete values."""

from collections import Counter
from math import log2

import numpy as np
from scipy.stats import hypergeom


def entropy(*variables):
    n = len(variables[0])
    return -sum(count / n * log2(count / n) for count in Counter(zip(*variables)).values())


def mutual_information(x, y):
    return entropy(x) + entropy(y) - entropy(x, y)


def chance_information(x, y):
    n, total = len(x), 0.0
    for a in Counter(x).values():
        for b in Counter(y).values():
            k = np.arange(1, min(a, b) + 1)
            total += (hypergeom.pmf(k, n, a, b) * k / n * np.log2(k * n / (a * b))).sum()
    return total


def mrmr(X, y, count, criterion, beta):
    def score(j):
        relevance = mutual_information(X[:, j], y)
        if not chosen or criterion == "relevance":
            return relevance
        shared = [mutual_information(X[:, j], X[:, k]) for k in chosen]
        return {
            "penalty": relevance - beta * sum(shared),
            "difference": relevance - np.mean(shared),
            "quotient": relevance / np.mean(shared),
        }[criterion]

    chosen = []
    while len(chosen) < count:
        chosen.append(max((j for j in range(X.shape[1]) if j not in chosen), key=score))
    return chosen
