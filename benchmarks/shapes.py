"""Every method and job on shapes of table that nothing was tuned to: time, and peak memory beyond the input."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import best_time, duration, markdown, run_command
from millsight import methods

SHAPES = {
    "2,000 x 30": (2000, 30, None),
    "20,000 x 30": (20_000, 30, None),
    "wide, 100 x 1,000": (100, 1000, None),
    "tall, 50,000 x 3": (50_000, 3, None),
    "3 values": (2000, 30, "tied"),
    "100 levels": (2000, 30, "levels"),
    "10% gaps": (2000, 30, "gaps"),
}

WORK = {
    "mic_matrix": lambda x, y, _: methods.mic_matrix(x, y),
    "MSVR": lambda x, y, _: methods.MSVR().fit(x, y),
    "dtw": lambda x, y, _: methods.dtw(x[:, 0], x[:, 1], window=len(x) // 20),
    "DTWAligner": lambda x, y, _: methods.DTWAligner(window=len(x) // 20).fit_transform(x.T),
    "mutual_information": lambda x, y, _: methods.mutual_information(x[:, 0], y),
    "MRMRSelector": lambda x, y, _: methods.MRMRSelector(3).fit(x, y),
    "SFA": lambda x, y, _: methods.SFA().fit(x),
    "ReliefFSelector": lambda x, _, label: methods.ReliefFSelector().fit(x, label),
    "SFAMonitor": lambda x, y, _: methods.SFAMonitor().fit(x),
    "PCAMonitor": lambda x, y, _: methods.PCAMonitor().fit(x),
    "ReliefFSFAMonitor": lambda x, _, label: methods.ReliefFSFAMonitor().fit(x, np.sort(label)),
    "EntropyReducer": lambda x, y, _: methods.EntropyReducer(2).fit(x),
    "SOMClassifier": lambda x, _, label: methods.SOMClassifier().fit(x, label),
    "SubtractiveClustering": lambda x, y, _: methods.SubtractiveClustering().fit(x),
    "RecursiveLSSVM": lambda x, y, _: methods.RecursiveLSSVM().fit(x[:50], y[:50]).replay(x, y),
    "LocalLSSVM": lambda x, y, _: methods.LocalLSSVM().fit(x[:50], y[:50]).replay(x, y),
}

JOBS = {
    "inspect": [],
    "predict": ["--target", "y", "--ignore", "label"],
    "explain": ["--target", "y", "--ignore", "label"],
    "monitor": [],
    "diagnose": ["--label", "label", "--ignore", "y"],
    "track": ["--target", "y", "--ignore", "label"],
}


def arrays(rows, columns, form):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] / 3 + 0.3 * rng.normal(size=rows)
    if form == "gaps":
        x[rng.random(x.shape) < 0.1] = np.nan
    elif form:
        x = np.clip(np.round(x), -1, 1) if form == "tied" else np.round(x * 12).clip(-50, 49)
    return x, y, np.digitize(y, [0, 1])


def measure(work, inputs):
    try:
        work(*(values[:100] for values in inputs))
    except ValueError as error:
        if "NaN" not in str(error) and "gap" not in str(error):
            raise
        return "refused"
    seconds = best_time(lambda: work(*inputs), repeats=1, warm_up=False)
    tracemalloc.start()
    work(*inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{duration(seconds)}, {peak / 1e6:.0f} MB"


def bench_methods():
    tables = [arrays(*shape) for shape in SHAPES.values()]
    rows = [[f"`{name}`", *(measure(work, inputs) for inputs in tables)] for name, work in WORK.items()]
    yield markdown(["Method", *SHAPES], rows)


def bench_commands():
    rows = {name: [f"`{name}`"] for name in JOBS}
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES.values():
            x, y, label = arrays(*shape)
            frame = pl.DataFrame(x.round(4), nan_to_null=True).with_columns(y=y + 20, label=np.array([*"abc"])[label])
            if shape[2] == "levels":
                frame = frame.with_columns(pl.format("L{}", pl.col(name).cast(int)) for name in frame.columns[:15])
            frame.write_csv(path := Path(folder, "table.csv"))
            for name, options in JOBS.items():
                seconds, peak = run_command(name, path, *options, *["-o", Path(folder, name)] * (name != "inspect"))
                rows[name].append(f"{seconds:.1f} s, {peak * 1000:.0f} MB")
    yield markdown(["Command", *SHAPES], rows.values())
