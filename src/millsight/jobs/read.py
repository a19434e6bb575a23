"""The reader, for Python users."""

from typing import Unpack

import polars as pl

from millsight.errors import InputError
from millsight.tables.options import ReadOptions, Source
from millsight.tables.reader import read_table


def read(data: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """Read a plant export as the jobs do. Numbers are Float64, times Datetime, the rest String, and gaps null.

    `millsight.inspect` tells what was decided on the way.
    """
    table = read_table(data, **options)
    for column in table.columns.values():
        if column.doubt:
            raise InputError(column.doubt)
    return table.frame
