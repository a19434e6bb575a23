"""Rows are replayed as they stand, so a file out of time order would let the future into the past."""

from collections.abc import Callable

import numpy as np

from millsight.errors import InputError, counted
from millsight.methods.arrays import Floats

_FEW = 0.02  # share of steps that may go back: clock changes, and counters that restart with each coil


def check_order(seconds: Floats, source: str, column: str, note: Callable[[str], None]) -> None:
    """Refuse times that often step back, and tell of those that seldom do."""
    rows = np.flatnonzero(np.isfinite(seconds))
    back = rows[1:][np.diff(seconds[rows]) < 0]
    if not len(back):
        return
    trouble = f"{column!r} of {source} steps back {counted(len(back), 'time')}, first at row {back[0] + 1:,}."
    if len(back) > max(_FEW * len(rows), 2):
        raise InputError(
            f"{trouble} Sort the rows, oldest first. If it is not their time, name the column that is with --time, "
            "or leave it out with --ignore."
        )
    note(f"{trouble} Rows were taken in the file's order, with no time passing at such a step.")
