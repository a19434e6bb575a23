"""The typed table that every job starts from."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from millsight.errors import InputError, did_you_mean
from millsight.tables.labels import label_key
from millsight.tables.names import match_name

__all__ = ["Column", "Kind", "Table", "label_key"]

Kind = Literal["number", "category", "time", "id", "text"]


@dataclass(frozen=True)
class Column:
    """`name` is the header as written, with its unit. A `doubt` is raised when the column's values are used."""

    name: str
    kind: Kind
    unit: str | None = None
    doubt: str | None = None


@dataclass
class Table:
    """Numbers are Float64, times Datetime, and the rest String. Gaps are null.

    `source` is how messages name the input; `sha256` is the hash of its bytes, and None for a frame.
    """

    frame: pl.DataFrame
    columns: dict[str, Column]
    source: str
    sha256: str | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return self.frame.height

    def match(self, name: str) -> str | None:
        """The column that a user or a model means by `name`, if there is one."""
        return match_name(name, self.columns)

    def find(self, name: str) -> str:
        """As `match`, but an absent column is an error."""
        found = self.match(name)
        if found is None:
            raise InputError(f"{self.source} has no column {name!r}. {did_you_mean(name, self.columns)}")
        return found

    def numbers(self, name: str) -> np.ndarray:
        """A column as writable float64 with NaN for gaps, or an error that shows a cell that is no number."""
        return self.frame[self.find(name)].cast(pl.Float64).to_numpy(writable=True)

    def labels(self, name: str) -> pl.Series:
        """A column of any kind as text, for IDs, groups and classes. The number 3.0 is "3"."""
        return self.frame[self.find(name)].cast(pl.String).str.strip_suffix(".0")

    def seconds(self, name: str) -> np.ndarray:
        """A time column as float64 seconds since 1970, or a number column (elapsed time, a counter) as it is."""
        values = self.frame[self.find(name)]
        return (values.dt.epoch("us") / 1e6 if values.dtype.is_temporal() else values).cast(pl.Float64).to_numpy()
