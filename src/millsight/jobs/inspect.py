"""What the reader made of a file, and what in it deserves a second look."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from millsight.errors import counted, listing, printable
from millsight.tables.options import ReadOptions, Source
from millsight.version import __version__

if TYPE_CHECKING:
    import numpy as np
    from rich.console import Console

    from millsight.tables.table import Column, Table


@dataclass(repr=False)
class Inspection:
    """`summary` is what ``millsight inspect --json`` prints."""

    summary: dict[str, Any]

    def show(self, console: "Console") -> None:
        """Print the columns, the reader's decisions and the warnings."""
        from rich import box
        from rich.table import Table
        from rich.text import Text

        grid = Table("Column", "Kind", "Unit", "Gaps", "Values", box=box.SIMPLE_HEAD, pad_edge=False)
        for place, column in enumerate(grid.columns):
            column.overflow, column.justify = "fold", "right" if place == 3 else "left"
        for entry in self.summary["columns"]:
            cells = entry["name"], entry["kind"], entry["unit"] or "", f"{entry['missing']:,}", _values(entry)
            grid.add_row(*(Text(printable(cell)) for cell in cells))
        console.print(Text(printable(repr(self)), "bold"), grid)
        for title, key in (("How it was read", "notes"), ("Worth a look", "warnings")):
            if self.summary[key]:
                console.print(Text(title, "bold"))
                console.print(Text("".join(f"- {printable(line)}\n" for line in self.summary[key])), soft_wrap=True)

    def __repr__(self) -> str:
        summary = self.summary
        size = f"{counted(summary['rows'], 'row')}, {counted(len(summary['columns']), 'column')}"
        return f"{summary['inputs'][0]['name']}: {size}"


def inspect(data: Source, **options: Unpack[ReadOptions]) -> Inspection:
    """Show how a file is read: its columns, kinds, units and gaps, and what was set aside.

    It also points out frozen signals, zeros that stand for gaps, and absurd values.

    Parameters
    ----------
    data
        A CSV, text, Excel or Parquet file.
    """
    from millsight.tables.reader import read_table

    table = read_table(data, **options)
    columns = list(table.columns.values())
    doubts = list(dict.fromkeys(column.doubt for column in columns if column.doubt))
    return Inspection(
        {
            "job": "inspect",
            "version": __version__,
            "inputs": [{"name": table.source, "sha256": table.sha256, "rows": len(table)}],
            "options": dict.fromkeys(ReadOptions.__annotations__) | dict(options),
            "notes": doubts + table.notes,
            "warnings": list(_warnings(table)),
            "rows": len(table),
            "columns": [_describe(table, column) for column in columns],
        }
    )


def _describe(table: "Table", column: "Column") -> dict[str, Any]:
    """A column in doubt has no statistics, because they would be a guess."""
    cells = table.frame.get_column(column.name)
    entry = {"name": column.name, "kind": column.kind, "unit": column.unit, "missing": cells.null_count()}
    entry |= dict.fromkeys(["min", "max", "mean", "distinct", "examples"]) | {"doubt": column.doubt}
    if column.doubt or cells.null_count() == len(cells):
        return entry
    if column.kind == "number":
        mean = cells.mean() if cells.abs().max() < 1e290 else (cells / cells.count()).sum()  # type: ignore[operator]
        return entry | {"min": cells.min(), "max": cells.max(), "mean": mean}
    if column.kind == "time":
        first, last = cells.sort().drop_nulls().gather([0, -1]).dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
        return entry | {"min": first, "max": last}
    distinct = cells.drop_nulls().unique(maintain_order=True)
    return entry | {"distinct": len(distinct), "examples": [cell[:60] for cell in distinct.head(3)]}


def _warnings(table: "Table") -> Iterator[str]:
    empty, constant = [], []
    for name, column in table.columns.items():
        cells = table.frame.get_column(name)
        if cells.null_count() == len(cells):
            empty.append(name)
        elif column.kind == "number" and not column.doubt:
            if cells.min() != cells.max():
                yield from _oddities(name, table.numbers(name))
            elif cells.count() >= 10:
                constant.append(name)
    if constant:
        yield f"Constant, or frozen throughout: {listing(constant)}."
    if empty:
        yield f"Empty: {listing(empty)}."


def _oddities(name: str, values: "np.ndarray") -> Iterator[str]:
    from millsight.tables.oddities import frozen_stretch, plausible_range

    low, high = plausible_range(values)
    odd = (values < low) | (values > high)
    sound = values[(values >= low) & (values <= high)]
    others = f"The other values run from {_figure(sound.min())} to {_figure(sound.max())}." if odd.any() else ""
    if len(zeros := (odd & (values == 0)).nonzero()[0]):
        where = f"{counted(len(zeros), 'row')}, first in row {zeros[0] + 1:,}"
        yield f"{name!r} is zero in {where}, which probably stands for a gap. {others}"
    if len(absurd := (odd & (values != 0)).nonzero()[0]):
        example = f"such as {_figure(values[absurd[0]])} in row {absurd[0] + 1:,}"
        yield f"{name!r} has {counted(len(absurd), 'absurd value')}, {example}. {others}"
    if (stretch := frozen_stretch(values)) and not odd[stretch[0]]:
        yield f"{name!r} is frozen at {_figure(values[stretch[0]])} from row {stretch[0] + 1:,} to {stretch[1] + 1:,}."


def _values(entry: dict[str, Any]) -> str:
    if entry["doubt"]:
        return "in doubt, see below"
    if entry["examples"]:
        return f"{entry['distinct']:,} distinct: {', '.join(entry['examples'])}{', ...' * (entry['distinct'] > 3)}"
    if entry["mean"] is not None:
        return f"{_figure(entry['min'])} to {_figure(entry['max'])}, mean {_figure(entry['mean'])}"
    return f"{entry['min']} to {entry['max']}".replace("T", " ") if entry["min"] else ""


def _figure(value: float) -> str:
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:.5g}"
