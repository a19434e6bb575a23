"""DTW beside dtaidistance, tslearn and aeon, and its alignment of real batches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from benchmarks.harness import DATA, Speed, best_time, fastest, markdown
from millsight.methods import DTWAligner, dtw


def walks(count, samples, channels=1):
    return np.random.default_rng(0).normal(size=(count, samples, channels)).cumsum(axis=1)


def bench_pair():
    from aeon.distances import dtw_alignment_path
    from dtaidistance import dtw as dtai
    from tslearn.metrics import dtw_path

    for samples, window, target in [(2000, None, 10), (2000, 200, 5), (150, None, None), (6000, 100, None)]:
        x, y = walks(2, samples)[..., 0].copy()
        peers = {
            "dtaidistance": lambda x=x, y=y, w=window: dtai.warping_path_fast(x, y, window=w and w + 1),
            "tslearn": lambda x=x, y=y, w=window: dtw_path(x, y, sakoe_chiba_radius=w),
        }
        ours = best_time(lambda x=x, y=y, w=window: dtw(x, y, window=w, cost="squared"))
        work = f"DTW with path, {samples:,} x {samples:,}" + (f", band of {window}" if window else "")
        yield Speed(work, ours, *fastest(peers), target)
    x, y = walks(2, 2000, 8)
    rows = x.T.copy(), y.T.copy()
    peers = {
        "dtaidistance": lambda: dtai.warping_path_fast(x, y, use_ndim=True),
        "aeon": lambda: dtw_alignment_path(*rows),
        "tslearn": lambda: dtw_path(x, y),
    }
    ours = best_time(lambda: dtw(x, y, cost="squared"))
    yield Speed("DTW with path, 2,000 x 2,000, 8 channels", ours, *fastest(peers), 3)


def bench_many():
    from dtaidistance import dtw as dtai
    from tslearn.metrics import dtw_path

    reference, *traces = walks(201, 2000)[..., 0].copy()

    def threaded(align):
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(lambda trace: align(trace, reference), traces))

    peers = {"dtaidistance": lambda: threaded(dtai.warping_path_fast), "tslearn": lambda: threaded(dtw_path)}
    ours = best_time(lambda: DTWAligner(reference, cost="squared").fit_transform(traces))
    yield Speed("200 traces of 2,000 to one reference", ours, *fastest(peers), 15, "peers on two threads")


def phase_errors():
    """How far the phase changes of the film-coating batches land from the reference's, in samples."""
    table = pl.read_excel(DATA / "batches" / "film-coating.xlsx", infer_schema_length=None)
    batches = table.partition_by(table.columns[0])
    traces = [batch.select(pl.selectors.numeric()).drop("Time (min)").to_numpy() for batch in batches]
    aligner = DTWAligner().fit(traces)
    starts = [dict(batch.with_row_index().group_by("PHASE").agg(pl.min("index")).rows()) for batch in batches]
    goal, length = starts[aligner.reference_index_], len(aligner.reference_)
    errors = []
    for trace, own, (_, path) in zip(traces, starts, aligner.warp(traces)):
        for phase, start in own.items():
            if start and own is not goal:
                landed = path[path[:, 0] == start, 1].mean(), start * (length - 1) / (len(trace) - 1)
                errors.append(np.abs(np.array(landed) - goal[phase]))
    return np.array(errors), length


def bench_phases():
    errors, length = phase_errors()
    rows = [[name, f"{own.mean():.2f}", f"{own.max():.1f}"] for name, own in zip(["DTWAligner", "linear"], errors.T)]
    yield markdown([f"{len(errors)} phase changes, reference of {length} samples", "Mean error", "Worst"], rows)
