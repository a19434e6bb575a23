"""The self-organising map beside xpysom."""

import numpy as np

from benchmarks.harness import Speed, best_time
from millsight.methods import SOMClassifier


def compare(rows, width, side, clusters, target):
    from xpysom import XPySom

    rng = np.random.default_rng(0)
    y = rng.integers(0, clusters, rows)
    X = 2 * rng.normal(size=(clusters, width))[y] + rng.normal(size=(rows, width))
    singles = X.astype(np.float32)

    def ours():
        return SOMClassifier((side, side), n_epochs=10).fit(X, y)

    def theirs():
        som = XPySom(side, side, width, random_seed=0, xp=np)
        som.train(singles, 10)
        return som

    errors = f"quantisation error {ours().quantization_error(X):.3f} against {theirs().quantization_error(singles):.3f}"
    work = f"SOM {side} x {side}, {rows:,} x {width}, 10 epochs" + (f", {clusters} clusters" if clusters > 1 else "")
    return Speed(work, best_time(ours), "xpysom", best_time(theirs), target, errors)


def bench_speed():
    yield compare(5000, 30, 10, 1, 1.5)
    yield compare(5000, 30, 10, 8, 1.5)
    yield compare(50_000, 12, 20, 8, None)
    yield compare(3000, 300, 10, 8, None)
