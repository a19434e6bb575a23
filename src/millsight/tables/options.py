"""What a user can tell the reader. Nothing heavy is imported here, because ``--help`` reads it."""

from os import PathLike
from typing import Any, Literal, Protocol, TypedDict


class Frame(Protocol):
    """A pandas or Polars frame."""

    @property
    def columns(self) -> Any: ...


Source = str | PathLike[str] | Frame


class ReadOptions(TypedDict, total=False):
    """
    Parameters
    ----------
    sheet
        Workbook sheet, by name or by number from 1. By default, the one that holds the table.
    encoding
        Text encoding, such as utf-8, gb18030 or cp1252. Detected by default.
    decimal
        Decimal mark, "." or ",", for a file that does not settle it.
    date_order
        Order of day, month and year, for dates that do not settle it.
    """

    sheet: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
