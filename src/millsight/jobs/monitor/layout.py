"""Files without a header that hold a tag on each line, as some published data sets do."""

from dataclasses import replace

import numpy as np
import polars as pl

from millsight.tables.table import Column, Table


def is_transposed(table: Table) -> bool:
    """Whether each line keeps to a level of its own, while going down a column jumps from level to level."""
    if not 3 <= len(table) < len(table.columns) or table.first_row:
        return False
    if any(name != f"column_{n}" or c.kind != "number" for n, (name, c) in enumerate(table.columns.items(), 1)):
        return False
    values = np.nan_to_num(table.frame.to_numpy())
    along, down = (np.abs(np.diff(values, axis=axis)).mean() for axis in (1, 0))
    return bool(down > 20 * along)


def transposed(table: Table) -> Table:
    names = [f"column_{number}" for number in range(1, len(table) + 1)]
    frame = pl.DataFrame(table.frame.to_numpy().T, names, orient="row", nan_to_null=True)
    return replace(table, frame=frame, columns={name: Column(name, "number") for name in names}, written={})
