"""Which columns of a table are inputs, and which is the time."""

from collections.abc import Iterable

import numpy as np

from millsight.errors import InputError
from millsight.jobs.shared.run import Run
from millsight.tables.table import Table

_NOT_MEASURED = {"id": "an identifier or counter", "time": "a date or time", "text": "free text"}


def choose_inputs(
    run: Run, table: Table, taken: Iterable[str | None], *, categories: bool = True, constants: bool = False
) -> list[str]:
    """Every usable column but those `taken` for another role, in the file's order. The rest are set aside."""
    others = {table.find(name) for name in taken if name is not None}
    ignored = {table.find(name) for name in run.ignore}
    inputs = []
    for name in table.columns:
        if name in others:
            continue
        if reason := "left out with --ignore" if name in ignored else unusable(table, name, categories, constants):
            run.set_aside(name, reason)
        else:
            inputs.append(name)
    if not inputs:
        raise InputError(
            f"{table.source} has no column left to use as an input. `millsight inspect` shows how each was read."
        )
    return inputs


def find_clock(table: Table, ignore: Iterable[str] = (), needed: bool = True) -> tuple[str | None, float]:
    """The time column that runs one way most steadily, and the share of rows at which it does.

    So of a date and a time of day, it is the time. If a clock is `needed` and there are only dates whose day is in
    doubt, that doubt is raised: without them, rows out of order would go unnoticed.
    """
    ignored = set(map(table.find, ignore))
    dated = [column for column in table.columns.values() if column.kind == "time" and column.name not in ignored]
    paces = {}
    for column in [column for column in dated if not column.doubt] or dated * needed:
        steps = np.diff(table.seconds(column.name))
        paces[column.name] = max(np.sum(steps > 0), np.sum(steps < 0)) / max(len(steps), 1)
    return max(paces.items(), key=lambda pair: pair[1], default=(None, 0.0))


def unusable(table: Table, name: str, categories: bool = True, constants: bool = False) -> str | None:
    """Why a column cannot be an input, if it cannot."""
    values, kind = table.frame[name], table.columns[name].kind
    if values.null_count() == len(values):
        return "empty"
    if kind in _NOT_MEASURED:
        return _NOT_MEASURED[kind]
    if kind == "category" and not categories:
        return "a category, not a number"
    if not constants and values.min() == values.max():
        return "constant"
    return None
