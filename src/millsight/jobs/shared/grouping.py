"""Rows that belong together, such as the coils of one heat. Splitting them would flatter any model."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from millsight.errors import InputError, counted, listing
from millsight.jobs.shared.kinship import shared_values
from millsight.jobs.shared.run import Run
from millsight.methods.arrays import Floats, Ints
from millsight.tables.table import Table, label_key

_LARGEST_SHARE = 0.2  # a larger group is a product or a line, not a heat, and would fill a whole fold


@dataclass
class Groups:
    """`codes` numbers each row's group; `basis` says in words what the groups are."""

    codes: Ints
    basis: str


def find_groups(run: Run, table: Table, group: str | None, names: list[str], values: Floats) -> Groups:
    """The groups of `group`, or else rows that share a repeating ID or many measured `values`. Notes which.

    Rows with identical `values` (rows by `names`) always stay together.
    """
    codes = identical_rows(values)
    if group is not None:
        name = table.find(group)
        given = label_codes(table, name)
        if given.max() < 2:
            raise InputError(f"{name!r} in {table.source} has too few groups to validate on. Give another --group.")
        joined = merge(given, codes)
        codes, reasons = joined if _fine_enough(joined) else given, [f"one {name!r}"]
    else:
        reasons = ["all their input values"] if codes.max() + 1 < len(codes) else []
        if not _fine_enough(codes):
            codes, reasons = np.arange(len(codes)), []  # a few settings, each run many times over
        measured = [index for index, name in enumerate(names) if table.columns[name].kind == "number"]
        columns, alike = shared_values(values[:, measured], run.seed)
        links = [(f"their values in {listing([names[measured[index]] for index in columns], 4)}", alike)]
        links += [(f"one {c.name!r}", label_codes(table, c.name)) for c in table.columns.values() if c.kind == "id"]
        for reason, link in links:
            joined = merge(codes, link)
            if joined.max() < codes.max() and _fine_enough(joined):
                codes, reasons = joined, [*reasons, reason]
    if not reasons:
        return Groups(codes, "single rows")
    basis = f"rows that share {', or '.join(reasons)}"
    advice = "" if group else " If a column names such groups, as the heat does, give it with --group."
    sizes = f"{len(codes):,} rows make {counted(codes.max() + 1, 'group')}"
    run.note(f"{basis[0].upper()}{basis[1:]} are not independent, and stay together: {sizes}.{advice}")
    return Groups(codes, basis)


def label_codes(table: Table, name: str) -> Ints:
    """Number a column's labels by first appearance. Each gap gets a number of its own."""
    ranks = label_key(table.labels(name)).rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return _renumber(np.where(ranks > 0, ranks, -np.arange(len(ranks))))


def identical_rows(values: Floats) -> Ints:
    """Number the distinct rows by first appearance."""
    return _renumber(pl.DataFrame(values + 0.0, orient="row").hash_rows().to_numpy())


def merge(first: Ints, second: Ints) -> Ints:
    """The coarser grouping in which rows are together if either grouping, or a chain of both, joins them."""
    size = len(first)
    graph = coo_array((np.ones(size, bool), (first, second + size)), shape=(2 * size, 2 * size))
    return _renumber(connected_components(graph, directed=False)[1][first])


def _renumber(keys: np.ndarray) -> Ints:
    _, first, member = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[member]


def _fine_enough(codes: Ints) -> bool:
    return bool(np.bincount(codes).max() <= max(_LARGEST_SHARE * len(codes), 1))
