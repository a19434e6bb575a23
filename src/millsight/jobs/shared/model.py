"""What every saved model has. `score`, the command and the live service all go through `score_rows`."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self, Unpack

import numpy as np
import polars as pl

from millsight.errors import InputError, did_you_mean, listing
from millsight.files import replacing
from millsight.jobs.shared.encoding import UNSEEN, Encoder
from millsight.jobs.shared.order import check_order, is_newest_first, turned
from millsight.methods.arrays import Array, Floats
from millsight.modelfile.archive import write_archive
from millsight.tables.options import ReadOptions, Source
from millsight.tables.reader import read_table
from millsight.tables.table import Table

MOST_ABSENT = 0.2
"""The share of a model's inputs, by importance, that a file may lack."""


@dataclass
class Rows:
    """Rows to score. `values` is the encoder's matrix; `seconds` and `measured` are there if the source has them."""

    values: Floats
    seconds: Floats | None = None
    measured: Floats | None = None


@dataclass(kw_only=True)
class Model(ABC):
    """A fitted model. Subclasses are dataclasses too, and all their fields are saved.

    `time` names the column that fills `Rows.seconds`, and `learns_from` the one that fills `Rows.measured`. `carried`
    names columns to copy into the scores besides the IDs and times.
    """

    job: ClassVar[str]
    encoder: Encoder
    time: str | None = None
    learns_from: str | None = None
    carried: list[str] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)

    @abstractmethod
    def score_rows(self, rows: Rows, state: Any) -> dict[str, Array]:
        """The columns of `score`, advancing `state` in place. Text is an object array, with None for a gap."""

    def new_state(self) -> Any:
        """The state that a stream starts from: a dataclass that can be saved, or None if each row stands alone."""
        return None

    def measure(self, state: Any, row_number: int, value: float) -> bool:
        """Join a late measurement to a row of the stream, counted from 0, and say whether it will be learned."""
        raise InputError(f"A {self.job} model does not learn from measurements.")

    def with_state(self, state: Any) -> Self:
        """The model that continues from `state`."""
        raise InputError(f"A {self.job} model does not learn, so there is nothing to update. Leave out --update.")

    def importance(self) -> Floats:
        """How much each input counts, on any scale."""
        return np.ones(len(self.encoder.inputs))

    def score(self, data: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
        """Apply the model to a file or a frame: one row out for each row in. The model itself does not change."""
        notes: list[str] = []
        scores = self.score_table(read_table(data, **options), self.new_state(), notes.append)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return scores

    def score_table(self, table: Table, state: Any, note: Callable[[str], None]) -> pl.DataFrame:
        """Score a table, or the next batch of one, carrying over its IDs and times."""
        backwards = state is not None and is_newest_first(table, self.time)
        table = turned(table, note) if backwards else table
        self.check_stream(table, state, note)
        scores = self.score_rows(self.rows_of(table, note), state)
        given = identifying(table, [*self.carried, self.time])
        frame = beside(given, [_series(name, values) for name, values in scores.items()])
        return frame.reverse() if backwards else frame

    def check_stream(self, table: Table, state: Any, note: Callable[[str], None]) -> None:
        """A model with a state follows the rows, so they must be in order of time."""
        if state is not None and self.time and table.match(self.time):
            check_order(table, self.time, note)

    def rows_of(self, table: Table, note: Callable[[str], None]) -> Rows:
        if absent := self.encoder.absent(table):
            self.check_absent(absent, table.source, did_you_mean(absent[0], table.columns))
            note(f"{table.source} lacks {listing(absent)}, scored as gaps.")
        values = self.encoder.encode(table)
        for index in np.flatnonzero(self.encoder.categorical):
            name, unseen = self.encoder.inputs[index].name, values[:, index] == UNSEEN
            if unseen.any():
                note(f"{name!r} has {listing(table.labels(name).filter(unseen).unique().sort())}, unseen in training.")
        return Rows(
            values,
            table.seconds(self.time) if self.time and table.match(self.time) else None,
            table.numbers(self.learns_from) if self.learns_from and table.match(self.learns_from) else None,
        )

    def check_absent(self, absent: list[str], source: str, hint: str = "") -> None:
        """Refuse a source that lacks too much of what the model stands on."""
        importance = self.importance()
        if importance[np.isin(self.encoder.names, absent)].sum() > MOST_ABSENT * importance.sum():
            raise InputError(f"{source} lacks {listing(absent)}, which the model needs. {hint}".strip())

    def try_out(self) -> None:
        """Score a made-up row, which shows whether the parts of a loaded model fit together."""
        with np.errstate(all="ignore"):
            self.score_rows(Rows(np.zeros((1, len(self.encoder.inputs))), np.zeros(1)), self.new_state())

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as draft:
            write_archive(draft, self.job, self)

    def __repr__(self) -> str:
        return f"<millsight {self.job} model of {listing(self.encoder.names, 4)}>"


def identifying(table: Table, also: Iterable[str | None]) -> list[pl.Series]:
    """The columns that tell a reader which row is which: IDs, times, and those of `also` that the table has."""
    named = {table.match(name) for name in also if name}
    return [table.cells(name) for name, one in table.columns.items() if one.kind in ("id", "time") or name in named]


def beside(given: list[pl.Series], found: list[pl.Series]) -> pl.DataFrame:
    """A file's own columns, then the results. Where two share a name, the file's gives way."""
    taken = {column.name for column in found}
    return pl.DataFrame([one.alias(f"{one.name} (input)") if one.name in taken else one for one in given] + found)


def _series(name: str, values: Array) -> pl.Series:
    if values.dtype.kind in "OU":
        return pl.Series(name, values.tolist(), pl.String)
    return pl.Series(name, values.astype(np.int64) if values.dtype.kind == "b" else values, nan_to_null=True)
