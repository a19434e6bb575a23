"""MIC beside fast-mine. The peer is timed on a slice of the table, split over two processes."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

from benchmarks.harness import Speed, best_time
from millsight.methods import mic, mic_matrix
from millsight.simulation.coils import TARGETS, simulate_coils


def peer_mic(x, y):
    import fast_mine

    problem = fast_mine.MineProblem(np.ascontiguousarray(x), np.ascontiguousarray(y), len(x))
    return fast_mine.mine_mic(fast_mine.mine_compute_score(problem, fast_mine.MineParameter()))


def coil_table():
    frame = simulate_coils().frame.drop("coil", "heat", "time")
    frame = frame.with_columns(frame["grade"].rank("dense"))
    return frame.drop(TARGETS).to_numpy(), frame[TARGETS].to_numpy()


def peer_table(x, y, stride=7):
    """The peer's values for every `stride`th feature, and its time for the whole table."""
    pairs = [(feature, target) for feature in x.T[::stride] for target in y.T]
    values = []
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(peer_mic, *zip(*pairs[:4])))
        seconds = best_time(lambda: values.append(list(pool.map(peer_mic, *zip(*pairs)))), warm_up=False)
    return np.reshape(values[0], (-1, y.shape[1])), seconds * x.shape[1] * y.shape[1] / len(pairs)


@cache
def peer_on_coils():
    return peer_table(*coil_table())


def bench_speed():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1607, 210))
    smooth = x, np.sin(x[:, :3]) + x[:, 3:6] + rng.normal(size=(1607, 3))
    for name, table, (values, seconds) in [
        ("simulated coils", coil_table(), peer_on_coils()),
        ("no ties", smooth, peer_table(*smooth)),
    ]:
        remark = f"largest difference {np.abs(mic_matrix(*table)[::7] - values).max():.0e}"
        ours = best_time(lambda table=table: mic_matrix(*table))
        yield Speed(f"MIC, 1,607 x 210 x 3, {name}", ours, "fast-mine, two processes", seconds, 40, remark)

    a = rng.normal(size=10_000)
    b = np.sin(2 * a) + rng.normal(size=10_000)
    remark = f"difference {abs(mic(a, b) - peer_mic(a, b)):.0e}"
    peer = best_time(lambda: peer_mic(a, b), warm_up=False)
    yield Speed("MIC, one pair of 10,000", best_time(lambda: mic(a, b)), "fast-mine", peer, 20, remark)
