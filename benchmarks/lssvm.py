"""The online LS-SVMs, one sample at a time from Python."""

import time

import numpy as np

from benchmarks.harness import Speed, best_time, duration, markdown
from millsight.methods import LocalLSSVM, RecursiveLSSVM
from tests.reference.lssvm import lssvm

WARM, TIMED = 2000, 1000


def stream(rows, width=10):
    """Three regimes that take turns."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, width)) + random.normal(0, 3, (3, width))[np.arange(rows) // 150 % 3]
    return X, np.sin(X[:, 0]) + 0.3 * X[:, 1] * X[:, 2] + random.normal(0, 0.1, rows)


def latency(model, samples, targets):
    """The mean seconds to predict and learn a sample, in the best of three stretches, and that stretch's spread."""
    times = []
    for x, y in zip(samples, targets):
        start = time.perf_counter()
        model.predict_one(x)
        model.learn_one(x, y)
        times.append(time.perf_counter() - start)
    best = min(np.reshape(times[WARM:], (3, TIMED)), key=np.mean)
    return best.mean(), f"median {duration(np.median(best))}, 99th percentile {duration(np.quantile(best, 0.99))}"


class Resolver:
    """Solves the window afresh for each sample. It keeps the kernel matrix, so only the factorisation is repeated."""

    def __init__(self, X, y, gamma, C):
        self.X, self.y, self.gamma, self.C = X.copy(), y.copy(), gamma, C
        self.matrix = np.array([self.near(x) for x in X]) + np.eye(len(X)) / C
        self.alpha, self.bias, self.oldest = np.zeros(len(X)), 0.0, 0

    def near(self, x):
        return np.exp(-self.gamma * ((self.X - x) ** 2).sum(axis=1))

    def predict_one(self, x):
        return self.near(x) @ self.alpha + self.bias

    def learn_one(self, x, y):
        from scipy.linalg import cho_factor, cho_solve

        place, self.oldest = self.oldest, (self.oldest + 1) % len(self.X)
        self.X[place], self.y[place] = x, y
        self.matrix[place] = self.matrix[:, place] = self.near(x)
        self.matrix[place, place] += 1 / self.C
        sides = np.column_stack([np.ones(len(self.y)), self.y])
        ones, targets = cho_solve(cho_factor(self.matrix, check_finite=False), sides, check_finite=False).T
        self.bias = targets.sum() / ones.sum()
        self.alpha = targets - self.bias * ones


def bench_speed():
    from river.forest import ARFRegressor

    X, y = stream(WARM + 3 * TIMED)
    ours, peer = RecursiveLSSVM(budget=200), Resolver(X[:200], y[:200], 0.1, 100.0)
    (seconds, spread), (peer_seconds, _) = latency(ours, X, y), latency(peer, X, y)
    assert abs(ours.predict_one(X[0]) - peer.predict_one(X[0])) < 1e-6
    yield Speed("RecursiveLSSVM predict and learn, budget 200", seconds, "SciPy, re-solving", peer_seconds, 10, spread)

    local = LocalLSSVM().fit(X[:500], y[:500])
    seconds, spread = latency(local, X, y)
    peer_seconds, _ = latency(ARFRegressor(seed=0), [dict(enumerate(x)) for x in X.tolist()], y.tolist())
    yield Speed("LocalLSSVM predict and learn, 10 inputs", seconds, "river ARFRegressor", peer_seconds, 4, spread)
    seconds = best_time(lambda: local.replay(X, y)) / len(X)
    yield Speed("LocalLSSVM.replay, per sample", seconds, "river ARFRegressor", peer_seconds)


def bench_exactness():
    """A million steps at budget 200. A third of the inputs repeat the one before, and a third all but repeat it."""
    random, rows = np.random.default_rng(0), []
    for kernel in ("rbf", "linear", "mixed"):
        model = RecursiveLSSVM(200, kernel=kernel, C=1e4, gamma=0.1)
        for _ in range(100):
            X = np.repeat(random.normal(size=(3334, 10)), 3, axis=0)[:10_000]
            X[2::3] += random.normal(0, 1e-9, X[2::3].shape)
            y = np.sin(X[:, 0]) + random.normal(0, 0.1, len(X))
            model.partial_fit(X, y)
        queries = np.vstack([X[-200:], random.normal(size=(200, 10))])
        gap = np.abs(model.predict(queries) - lssvm(X[-200:], y[-200:], queries, kernel, 0.1, 1e4)).max()
        rows.append([kernel, f"{gap:.1e}"])
    yield markdown(["Kernel", "Largest gap to a batch solve after 1,000,000 steps"], rows)
