"""Rows among the data that are no data: empty rows, repeated headers, totals and footers."""

import re

import numpy as np
import polars as pl

from millsight.tables.header import Header, is_value
from millsight.tables.names import fold
from millsight.tables.numerals import parse_number
from millsight.tables.words import STATISTIC, TOTAL

_FOOTER_ROWS = 12
_SMALL = 100_000


def data_rows(part: pl.DataFrame, header: Header, skipped: list[str]) -> pl.DataFrame:
    """The rows of `part` that hold data. Each other row adds its first cell to `skipped`, or "" if it is empty."""
    empty = _rows_equal_to(part, [""] * part.width)
    skipped += [""] * len(empty)
    part = _without(part, empty)
    repeats = [at for row in header.rows if any(row) for at in _rows_equal_to(part, row)]
    unwanted = sorted({*repeats, *_totals(part)})
    skipped += [next(filter(None, _cells(part, at)), "") for at in unwanted]
    part = _without(part, unwanted)
    for _ in range(_FOOTER_ROWS):
        if part.height < 2 or not (_is_footer(part) or _is_unlabelled_total(part)):
            break
        skipped.append(next(filter(None, _cells(part, -1)), ""))
        part = part.head(-1)
    return part


def _cells(part: pl.DataFrame, at: int) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in part.row(at)]


def _without(part: pl.DataFrame, rows: list[int]) -> pl.DataFrame:
    if not rows:
        return part
    keep = np.ones(part.height, dtype=bool)
    keep[rows] = False
    return part.filter(keep)


def _rows_equal_to(part: pl.DataFrame, row: list[str]) -> list[int]:
    """Each column narrows the search, so the usual answer, none, costs one column at most."""
    pairs = sorted(zip(part, row), key=lambda pair: pair[0].dtype == pl.String)
    found = None
    for column, wanted in pairs:
        cells = column if found is None else column.gather(found)
        if column.dtype == pl.String:
            same = cells.str.strip_chars(" \t\r\0\x1a\ufeff").fill_null("") == wanted
        elif wanted or not cells.has_nulls():
            return []
        else:
            same = cells.is_null()
        found = same.arg_true() if found is None else found.filter(same)
        if found.is_empty():
            return []
    return [] if found is None else found.to_list()


def _totals(part: pl.DataFrame) -> list[int]:
    """Totals and subtotals, which name themselves in the first column. In most rows, "Total" is a category."""
    first = next((column for column in part if column.null_count() < part.height), None)
    if first is None or first.dtype != pl.String:
        return []
    found = first.str.contains(TOTAL).arg_true()
    return found.to_list() if len(found) <= max(1, part.height / 4) else []


def _is_footer(part: pl.DataFrame) -> bool:
    """Whether the last row is a line of statistics, or a remark such as "Checked by: ..."."""
    last, model = _cells(part, -1), _cells(part, 0)
    at, first = next((at, cell) for at, cell in enumerate(last) if cell)
    if is_value(first) or any(model[:at]):
        return re.match(TOTAL, first) is not None
    if first in part.to_series(at).head(-1).tail(1000).cast(pl.String):
        return False
    if re.match(TOTAL, first) or first.startswith("```"):
        return True
    if STATISTIC.fullmatch(fold(first)):
        # Under High and Low, "Average" is a class.
        return bool(re.search(r"\d", model[at])) or any(above and not cell for above, cell in zip(model, last))
    if part.width < 2 or (re.search("[ :：]", model[at]) and not is_value(model[at])):
        return False
    filled = list(filter(None, last))
    if len(filled) == 1:
        return bool(re.search("[ :：]", first)) or (is_value(model[at]) and not re.search(r"\d", first))
    return first.endswith((":", "：")) or all(re.search("[:：]", cell) and not is_value(cell) for cell in filled)


def _is_unlabelled_total(part: pl.DataFrame) -> bool:
    """Whether the last row has no first cell, and every other is the sum of its column."""
    last, before = _cells(part, -1), _cells(part, -2)
    lead = next(at for at, cell in enumerate(before) if cell)
    if last[lead] or not 3 < part.height < _SMALL:
        return False
    for column, cell in zip(part, last):
        if cell:
            total = parse_number(cell)
            if total is None or total.value == 0:
                return False
            values = filter(None, map(parse_number, column.head(-1).drop_nulls().cast(pl.String)))
            if not np.isclose(sum(numeral.value for numeral in values), total.value, rtol=1e-4):
                return False
    return True
