"""The order of rows. A stream must run oldest first, and a table's answer must not depend on how it was sorted."""

from collections.abc import Callable, Iterator
from typing import Unpack

import numpy as np
import polars as pl

from millsight.errors import InputError, counted
from millsight.methods.arrays import Floats, Ints
from millsight.tables.options import ReadOptions, Source
from millsight.tables.reader import read_batches, read_table
from millsight.tables.table import Table

FEW_STEPS = 0.1
"""The share of steps that may go the other way: clock changes, and counters that restart with each coil."""


def by_content(*matrices: Floats) -> Ints:
    """An order of the rows that their values alone decide, so that random folds are the same for any sorting."""
    frame = pl.DataFrame(np.column_stack(matrices) + 0.0, orient="row")
    return frame.with_row_index().sort(frame.columns, maintain_order=True)["index"].cast(pl.Int64).to_numpy()


def is_newest_first(table: Table, time: str | None) -> bool:
    if not (time and table.match(time)):
        return False
    seconds = table.seconds(time)
    steps = np.diff(seconds[np.isfinite(seconds)])
    # One step back and none forward may be a coarse clock that was put back.
    return bool(np.sum(steps > 0) < FEW_STEPS * np.sum(steps < 0) and np.sum(steps < 0) >= min(3, len(steps)))


def turned(table: Table, note: Callable[[str], None]) -> Table:
    note(f"{table.source} has its newest row first, and was followed from its last row up.")
    return table.take(np.arange(len(table))[::-1].copy())


def stream_batches(source: Source, time: str | None, **options: Unpack[ReadOptions]) -> Iterator[Table]:
    """A file in batches. One that has its newest row first comes whole, so that it can be turned."""
    for table in read_batches(source, **options):
        if not table.first_row and is_newest_first(table, time):
            yield read_table(source, **options)
            return
        yield table


def check_order(table: Table, time: str, note: Callable[[str], None], few: float = FEW_STEPS) -> None:
    """Refuse times that often step back, and tell of those that seldom do."""
    seconds = table.seconds(time)
    rows = np.flatnonzero(np.isfinite(seconds))
    back = rows[1:][np.diff(seconds[rows]) < 0] + table.first_row
    if not len(back):
        return
    trouble = f"{time!r} of {table.source} steps back {counted(len(back), 'time')}, first at row {back[0] + 1:,}."
    if len(back) > max(few * len(rows), 2):
        raise InputError(
            f"{trouble} Sort the rows by time. If it is not their time, name the column that is with --time, "
            "or leave it out with --ignore."
        )
    note(f"{trouble} Rows were taken in the file's order.")
