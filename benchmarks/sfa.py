"""Slow feature analysis beside sklearn-sfa."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

from benchmarks.harness import Speed, best_time
from millsight.methods import SFA


def _race(rows: int, width: int, target: float | None) -> Speed:
    import sksfa

    rng = np.random.default_rng(0)
    X = lfilter([1], [1, -0.9], rng.normal(size=(rows, width)), axis=0) @ rng.normal(size=(width, width))
    ours = best_time(lambda: SFA().fit(X))
    theirs = best_time(lambda: sksfa.SFA(width, svd_solver="covariance_eigh").fit(X))
    return Speed(f"SFA fit, {rows:,} x {width}", ours, "sklearn-sfa", theirs, target)


def bench_speed() -> Iterator[Speed]:
    yield _race(100_000, 52, 2)


def bench_other_shapes() -> Iterator[Speed]:
    yield _race(1_000, 36, None)
    yield _race(10_000, 400, None)
