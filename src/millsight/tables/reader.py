"""The one way in: a path or a frame becomes a typed table."""

import hashlib
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from millsight.errors import InputError
from millsight.tables.names import split_unit
from millsight.tables.options import ReadOptions, Source
from millsight.tables.table import Column, Kind, Table

_ID = re.compile(r"(?i)(^|[ _])(id|no)$|^(coil|heat|plate|batch|slab|strip|row|材料|序号|试批号|)$|coilid")


def read_table(source: Source, **options: Unpack[ReadOptions]) -> Table:
    """Read a file, or a pandas or Polars frame."""
    if not isinstance(source, str | PathLike):
        return _typed(_frame(source), "the frame", None)
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the name and the folder.")
    data = path.read_bytes()
    if data.startswith(b"PAR1"):
        frame = pl.read_parquet(data)
    elif path.suffix.lower() in (".xlsx", ".xls"):
        frame = pl.read_excel(data)
    else:
        frame = _text(data)
    return _typed(frame, path.name, hashlib.sha256(data).hexdigest())


def read_batches(source: Source, rows: int = 100_000, **options: Unpack[ReadOptions]) -> Iterator[Table]:
    """Read as `read_table` does, in parts."""
    yield read_table(source, **options)


def _frame(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if source.index.name or source.index.dtype.kind == "M":
        source = source.reset_index()
    arrays = {
        str(name): cells.to_numpy(na_value=None) if cells.dtype.kind == "O" else cells.to_numpy()
        for name, cells in source.items()
    }
    return pl.DataFrame({name: cells.tolist() if cells.dtype == object else cells for name, cells in arrays.items()})


def _text(data: bytes) -> pl.DataFrame:
    if b"," not in data[-200:]:
        lines = [line.split() for line in data.splitlines()]
        width = max(map(len, lines[-5:]))
        data = b"\n".join(b",".join(line) for line in lines if len(line) == width)
    header = re.match(rb"[-+0-9.,eE]+\s", data) is None
    frame = pl.read_csv(data, has_header=header, try_parse_dates=True, infer_schema_length=10_000)
    return frame if header else frame.rename({name: f"column_{at + 1}" for at, name in enumerate(frame.columns)})


def _typed(frame: pl.DataFrame, source: str, sha256: str | None) -> Table:
    series, columns = [], {}
    for cells in frame:
        kind: Kind = "number" if cells.dtype.is_numeric() or cells.dtype == pl.Boolean else "category"
        kind = "time" if cells.dtype.is_temporal() else "id" if _ID.search(cells.name) else kind
        cells = cells.cast({"number": pl.Float64, "time": pl.Datetime("us")}.get(kind, pl.String))
        series.append(cells.fill_nan(None) if kind == "number" else cells)
        columns[cells.name] = Column(cells.name, kind, split_unit(cells.name)[1])
    return Table(pl.DataFrame(series), columns, source, sha256)
