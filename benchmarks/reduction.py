"""The entropy ranking beside a vectorised NumPy version, as no package has the measure."""

import numpy as np

from benchmarks.harness import Speed, best_time
from millsight.methods.reduction.measure import Similarities


def numpy_scores(X, categorical):
    """Each pair's totals are computed once and a column's term is taken off, as in the kernel."""
    first, second = np.triu_indices(len(X), 1)
    columns = np.ascontiguousarray(np.where(categorical, X, X / np.ptp(X, axis=0)).T)

    def term(k):
        return (
            columns[k][first] == columns[k][second] if categorical[k] else (columns[k][first] - columns[k][second]) ** 2
        )

    def decayed(squares, count):
        distance = np.sqrt(np.maximum(squares, 0))
        return count * np.exp(distance * (-np.log(2) / distance.mean())) if count else 0.0

    def entropy(alike, count):
        S = np.clip(alike / count, 1e-300, 1 - 1e-16)
        return -(S @ np.log2(S) + (1 - S) @ np.log2(1 - S))

    width, numbers = len(columns), int((~categorical).sum())
    squares, equal = (sum(term(k) for k in np.flatnonzero(kind)) for kind in (~categorical, categorical))
    alike = decayed(squares, numbers) + equal
    without = [
        entropy(alike - term(k) if categorical[k] else decayed(squares - term(k), numbers - 1) + equal, width - 1)
        for k in range(width)
    ]
    return np.abs(np.array(without) - entropy(alike, width))


def scores(X, categorical):
    whole, without = Similarities(X, categorical).entropies(np.arange(X.shape[1]))
    return np.abs(without - whole)


def compare(kind, rows, width, categories, target):
    rng = np.random.default_rng(0)
    categorical = np.arange(width) < categories
    X = np.where(categorical, rng.integers(0, 3, (rows, width)), rng.normal(size=(rows, width)))
    ours, theirs = scores(X, categorical), numpy_scores(X, categorical)
    return Speed(
        f"entropy ranking, {rows:,} x {width} {kind}",
        best_time(lambda: scores(X, categorical)),
        "vectorised NumPy",
        best_time(lambda: numpy_scores(X, categorical), warm_up=False),
        target,
        f"scores differ by {np.abs(ours - theirs).max() / theirs.max():.0e} of the largest",
    )


def bench_speed():
    for kind, categories in ("numbers", 0), ("categories", 35), ("mixed", 17):
        yield compare(kind, 2000, 35, categories, 10)
    yield compare("numbers", 300, 120, 0, None)
