"""Subtractive clustering beside soft-clustering."""

import tracemalloc

import numpy as np

from benchmarks.harness import Speed, best_time
from millsight.methods import SubtractiveClustering


def blobs(rows, width):
    """Five clusters in the unit cube, which is where the peer's radius applies."""
    random = np.random.default_rng(0)
    points = random.uniform(size=(5, width))[random.integers(5, size=rows)] + random.normal(0, 0.04, (rows, width))
    return (points - points.min(axis=0)) / np.ptp(points, axis=0)


def bench_speed():
    from soft_clustering import SCM

    for rows, width, target in ((10_000, 10, 3), (500, 4, None), (4_000, 50, None)):
        points, radius = blobs(rows, width), 0.5 * np.sqrt(width / 10)
        ours, peer = SubtractiveClustering(radius), SCM(ra=radius)
        seconds, peer_seconds = (best_time(lambda model=model, X=points: model.fit(X)) for model in (ours, peer))
        tracemalloc.start()
        ours.fit(points)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        remark = f"{len(ours.cluster_centers_)} centres, the peer {len(peer.centers_)}; peak {peak / 1e6:.1f} MB"
        yield Speed(
            f"subtractive clustering, {rows:,} x {width}", seconds, "soft-clustering", peer_seconds, target, remark
        )
