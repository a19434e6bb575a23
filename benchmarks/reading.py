"""The reader beside `polars.read_csv`, on simulated exports."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Speed, best_time, duration
from millsight.tables.reader import read_table

ROWS_IN_200_MB = 800_000


def export(rows: int, tags: int = 30) -> pl.DataFrame:
    """A time, a coil, a grade, and signals of all sizes."""
    rng = np.random.default_rng(0)
    signals = {f"tag {at}": rng.normal(1, 0.1, rows) * 10.0 ** (at % 4) for at in range(tags)}
    start = np.datetime64("2025-03-13T06:00:00", "ms")
    front = {
        "time": start + np.arange(rows) * np.timedelta64(1, "s"),
        "coil": pl.Series(np.arange(rows) // 90 + 100_000).cast(pl.String).str.pad_start(7, "C"),
        "grade": pl.Series(["DC01", "DC03", "DC04"]).gather(rng.integers(0, 3, rows)),
    }
    return pl.DataFrame(front | {name: values.round(3) for name, values in signals.items()})


def write_clean(frame: pl.DataFrame, path: Path) -> Path:
    frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")
    return path


def write_messy(frame: pl.DataFrame, path: Path, german: bool, dirty: int) -> Path:
    """A title, units, status words in `dirty` signals, and a total. In German: cp1252, semicolons, decimal commas."""
    cells = pl.col(pl.Float64).cast(pl.String)
    cells = cells.str.replace(".", ",", literal=True) if german else cells
    status = pl.int_range(pl.len()).shuffle(0) % 500 == 0
    spoiled = pl.when(~status).then(pl.col(frame.columns[-dirty:])).otherwise(pl.lit("I/O Timeout"))
    body = frame.with_columns(cells).with_columns(spoiled)
    mark, dates = (";", "%d.%m.%Y %H:%M:%S") if german else (",", "%d-%b-%y %H:%M:%S")
    head = ["Mill export", "", mark.join(frame.columns), mark * 3 + mark.join(["°C"] * (frame.width - 3)), ""]
    with path.open("wb") as file:
        file.write("\r\n".join(head).encode("cp1252" if german else "utf-8"))
        body.write_csv(file, include_header=False, separator=mark, datetime_format=dates, line_terminator="\r\n")
        file.write(f"Total{mark * 3}1\r\n".encode())
    return path


def bench_reading() -> Iterator[Speed]:
    """Polars cannot read the messy files, so its time is that for the same rows, clean."""
    frame = export(ROWS_IN_200_MB)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clean, tenth = write_clean(frame, folder / "a.csv"), write_clean(frame[: len(frame) // 10], folder / "b.csv")
        peer, ours = best_time(partial(pl.read_csv, clean)), best_time(partial(read_table, clean))
        remark = f"a tenth of the rows: {duration(best_time(partial(read_table, tenth)))}"
        yield Speed(f"read a clean {clean.stat().st_size / 1e6:.0f} MB CSV", ours, "polars.read_csv", peer, 0.5, remark)
        for german, dirty in ((False, 30), (True, 5), (True, 30)):
            kind = f"status words in {dirty} of 30 signals{', decimal commas and cp1252' if german else ''}"
            ours = best_time(partial(read_table, write_messy(frame, folder / "c.csv", german, dirty)), repeats=2)
            yield Speed(f"read it with a title, units, {kind}", ours, "polars.read_csv, clean", peer, 0.25)
