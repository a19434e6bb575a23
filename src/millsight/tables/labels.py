"""The form in which categories and IDs are compared across files."""

import re

import polars as pl

from millsight.tables.names import fold

# "0012", "12" and "12.0" are one label, because a spreadsheet turns the first into the others.
_WHOLE_NUMBER = r"^0*([0-9]+)(?:\.0+)?$"


def label_key(labels: pl.Series) -> pl.Series:
    """The form in which labels are compared across files, so that "dc01 " meets "DC01" and "0012" meets 12.

    >>> label_key(pl.Series(["dc01 ", "ＤＣ01", "0012"])).to_list()
    ['dc01', 'dc01', '12']
    """
    text = pl.first().cast(pl.String).str.replace_all("º", "°", literal=True).str.normalize("NFKC")
    key = text.str.to_lowercase().str.replace_all(r"\s+", "").str.replace(_WHOLE_NUMBER, "${1}")
    return labels.to_frame().select(key).to_series()


def key_of(value: object) -> str:
    """`label_key` for one value.

    >>> key_of("0012"), key_of(12.0), key_of(" DC01")
    ('12', '12', 'dc01')
    """
    return re.sub(_WHOLE_NUMBER, r"\1", "".join(fold(str(value)).split()))
