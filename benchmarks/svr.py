"""MSVR beside one scikit-learn SVR per target."""

import numpy as np
from sklearn.svm import SVR

from benchmarks.harness import Speed, best_time
from millsight.methods import MSVR
from millsight.methods.threads import parallel_map


def problem(rows, seed):
    """Three smooth targets of 100 standardised inputs, which follow 10 hidden factors as plant parameters do."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    factors = rng.normal(size=(rows, 10))
    x = (factors @ fixed.normal(size=(10, 100)) + 2 * rng.normal(size=(rows, 100))) / np.sqrt(14)
    u = x @ fixed.normal(size=(100, 6)) / 10
    y = np.sin(u[:, :3]) + 0.5 * u[:, :3] * u[:, 3:] + 0.5 * u[:, 3:]
    return x, y + 0.2 * rng.normal(size=y.shape)


def compare(rows, target):
    (x, y), (new_x, new_y) = problem(rows, 1), problem(2000, 2)
    ours, theirs = MSVR(), [SVR() for _ in range(3)]
    seconds = best_time(lambda: ours.fit(x, y))
    peer = best_time(lambda: parallel_map(lambda k: theirs[k].fit(x, y[:, k]), range(3)), warm_up=False)
    predictions = ours.predict(new_x), np.column_stack([model.predict(new_x) for model in theirs])
    errors = [np.sqrt(np.mean((predicted - new_y) ** 2)) for predicted in predictions]
    remark = "RMSE {:.3f} against {:.3f}".format(*errors)
    return Speed(f"MSVR fit, {rows:,} x 100 x 3", seconds, "three SVRs on two threads", peer, target, remark)


def bench_speed():
    yield compare(1285, 1)
    yield compare(10_000, 5)
