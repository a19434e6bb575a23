"""mRMR beside fast-select."""

import numpy as np

from benchmarks.harness import Speed, best_time
from millsight.methods import MRMRSelector


def binned(rows, features, bins=10):
    """Correlated features, binned beforehand because the peer takes only levels."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(rows, 12))
    X = hidden @ rng.normal(size=(12, features)) / 3 + rng.normal(size=(rows, features))
    levels = np.column_stack([X, hidden[:, :6].sum(axis=1)]).argsort(axis=0).argsort(axis=0) * bins // rows
    return levels[:, :-1].copy(), levels[:, -1].copy()


def compare(rows, features, target):
    from fast_select import mRMR

    X, y = binned(rows, features)
    ours, plain, peer = MRMRSelector(20, bins=10), MRMRSelector(20, bins=10, corrected=False), mRMR(20, backend="cpu")
    seconds, peer_seconds = best_time(lambda: ours.fit(X, y)), best_time(lambda: peer.fit(X, y))
    same = [int((selector.fit(X, y).selected_ == peer.top_features_).sum()) for selector in (plain, ours)]
    remark = f"same pick at {same[0]} of 20 steps uncorrected, {same[1]} corrected"
    return Speed(
        f"mRMR, 20 of {features}, {rows:,} rows, 10 bins", seconds, "fast-select", peer_seconds, target, remark
    )


def bench_mrmr():
    yield compare(100_000, 210, 10)
    yield compare(1607, 210, 4)
    yield compare(150, 1000, None)
