"""Numbers as plants write them: decimal commas, thousands marks, detection limits, percentages, units."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from millsight.tables.names import is_unit, normal
from millsight.tables.words import is_status

_NUMERAL = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])? ?(?P<open>\()?(?P<sign>[-+]?) ?(?P<digits>[.,]?[0-9](?:[0-9.,']| (?=[0-9]))*)"
    r"(?P<power>[eE][-+]?[0-9]+)?(?(open)\))(?P<minus>-)?(?P<unit> ?[^0-9 ].*)?"
)
_CLOCK = re.compile(r"([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?(?: ?([AaPp])[Mm])?")
_SIGNS = str.maketrans("−–‐‑﹣’", "-----'", "\0\u200b\ufeff")
_TRUTH = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
_OTHER = {".": ",", ",": "."}
# For each decimal mark: the digits it allows, and the spellings that the other mark cannot explain.
_VALID = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([{other} '])\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
_PROOF = {
    mark: re.compile(
        rf"[{mark}](?:\d{{1,2}}|\d{{4,}}|\d{{3}}[eE][-+]?\d+)(?![\d.,])|(?<![\d.,])(?:0|\d{{4,}})?[{mark}]\d{{3}}(?![\d.,])"
        rf"|[{other}]\d{{3}}[.,]\d{{3}}|\d[ '\xa0\u202f]\d{{3}}[{mark}]\d"
    )
    for mark, other in _OTHER.items()
}


@dataclass(frozen=True)
class Style:
    """How a column writes numbers.

    `thousands` holds the marks that group digits in a cell such as 1,250, and `unsure` those of which nothing is known.
    `percent` is the value of 1%.
    """

    thousands: str = ""
    unsure: str = ","
    percent: float = 0.01


class Numeral(NamedTuple):
    value: float
    limit: str = ""
    unit: str = ""


@dataclass
class Remarks:
    """The cells of a column that were more, or less, than a plain number or date, with their counts."""

    statuses: Counter[str] = field(default_factory=Counter)
    strays: Counter[str] = field(default_factory=Counter)
    limits: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)

    def add_gap(self, cell: str, count: int) -> None:
        if cell.strip():
            (self.statuses if is_status(cell) else self.strays)[cell.strip()] += count


def parse_number(cell: str, thousands: str = "") -> Numeral | None:
    """One cell as a number. A value below a detection limit is half the limit.

    >>> [parse_number(cell).value for cell in ("1.180,5", "<0.005", "１２", "3.5-", "1,250")]
    [1180.5, 0.0025, 12.0, -3.5, 1.25]
    """
    text = normal(cell).translate(_SIGNS).strip()
    found = _NUMERAL.fullmatch(text) if len(text) < 100 else None
    if found is None:
        return None
    digits, unit = found["digits"], found["unit"] or ""
    marks = [mark for mark in ".," if _VALID[mark].fullmatch(digits)]
    # 316L and 65Mn are grades.
    if not marks or (unit and (not is_unit(unit) or re.fullmatch("[A-Za-z]|Mn", unit))):
        return None
    mark = marks[0]
    if len(marks) == 2 and (used := digits.strip("0123456789")) in _OTHER:
        mark = _OTHER[used] if used in thousands and not found["power"] else used
    value = float(re.sub(rf"[{_OTHER[mark]} ']", "", digits).replace(",", ".") + (found["power"] or ""))
    if found["sign"] == "-" or found["open"] or found["minus"]:
        value = -value
    limit = found["limit"] or ""
    return Numeral(value / 2 if limit[:1] in ("<", "≤") and value > 0 else value, limit, unit.strip())


def parse_clock(cell: str) -> float | None:
    """A time of day or a duration, in seconds.

    >>> parse_clock("1:30:00 PM"), parse_clock("00:02:30,5")
    (48600.0, 150.5)
    """
    if (found := _CLOCK.fullmatch(cell.strip())) is None:
        return None
    hours = int(found[1]) % 12 + 12 * (found[4] in "Pp") if found[4] else int(found[1])
    return hours * 3600 + int(found[2]) * 60 + float((found[3] or "0").replace(",", "."))


def decimal_mark(cells: list[str]) -> str | None:
    """The decimal mark that these numbers prove, if any.

    >>> decimal_mark(["1.250", "2,5"]), decimal_mark(["0.250"]), decimal_mark(["1,250", "980"])
    (',', '.', None)
    """
    text = "\n".join(cells)
    proven = [mark for mark in ".," if (mark in text or _OTHER[mark] in text) and _PROOF[mark].search(text)]
    if len(proven) == 2:
        return max(proven, key=lambda mark: len(_PROOF[mark].findall(text)))
    return proven[0] if proven else None


def unsure_cell(cells: pl.Series, style: Style) -> str | None:
    """A cell whose value depends on a mark that nothing has settled."""
    if not style.unsure or not _holds(cells, style.unsure):
        return None
    found = cells.filter(cells.str.contains(rf"^[^\d.,]*[1-9]\d{{0,2}}[{style.unsure}]\d{{3}}(?:$|[^\d.,eE])"))
    return found[0] if len(found) else None


def read_numbers(cells: pl.Series, style: Style, remarks: Remarks) -> pl.Series:
    """Text as Float64, with gaps for what is no number. Usual spellings go in bulk, the rest once per spelling."""
    values = _usual_numbers(cells, style)
    if values.null_count() > cells.null_count():
        at = (values.is_null() & cells.is_not_null()).arg_true()
        odd = cells.gather(at).rename("cell")
        meaning = {cell: _odd_number(cell, count, style, remarks) for cell, count in odd.value_counts().iter_rows()}
        if any(value is not None for value in meaning.values()):
            values = values.scatter(at, odd.replace_strict(meaning, return_dtype=pl.Float64))
    return finite(values)


def finite(values: pl.Series) -> pl.Series:
    """NaN and infinity as gaps."""
    if math.isfinite(values.sum()):
        return values
    return values.to_frame().select(pl.when(pl.first().is_finite()).then(pl.first())).to_series()


def _usual_numbers(cells: pl.Series, style: Style) -> pl.Series:
    first = "".join(cells.drop_nulls().head(20))
    if " " in first:
        cells = cells.str.strip_chars()
    for mark in style.thousands:
        if (mark == "." or mark in first) and _holds(cells, mark):
            grouped = rf"^-?[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+(?:[{_OTHER[mark]}][0-9]*)?$"
            cells = cells.str.replace_all(mark, "", literal=True).zip_with(cells.str.contains(grouped), cells)
    if "," not in style.thousands and "," in first:
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _holds(cells: pl.Series, marks: str) -> bool:
    return any(cells.str.contains(mark, literal=True).any() for mark in marks)


def _odd_number(cell: str, count: int, style: Style, remarks: Remarks) -> float | None:
    numeral = parse_number(cell, style.thousands)
    if numeral is None:
        value = _TRUTH.get(cell.strip().lower(), parse_clock(cell))
        if value is None:
            remarks.add_gap(cell, count)
        return value
    if numeral.limit:
        remarks.limits[cell.strip()] += count
    if numeral.unit:
        remarks.units[numeral.unit] += count
    return numeral.value / (1 / style.percent) if numeral.unit == "%" else numeral.value
