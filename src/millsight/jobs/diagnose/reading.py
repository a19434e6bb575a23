"""A table of past cases, checked and encoded, with notes on what is odd in it."""

from dataclasses import dataclass

import numpy as np

from millsight.errors import InputError, counted, listing
from millsight.jobs.diagnose.cases import Cases
from millsight.jobs.shared.encoding import Encoder
from millsight.jobs.shared.grouping import find_groups, identical_rows
from millsight.jobs.shared.roles import choose_inputs
from millsight.jobs.shared.run import Run
from millsight.methods.arrays import Flags, Floats, Ints
from millsight.tables.table import Table

MOST_FAULTS = 300
MOST_SYMPTOMS = 2000
RARE = 5


@dataclass
class History:
    """`rows` places each case in the table. `blank_as` is what a blank means in a column of ticks, and else NaN."""

    table: Table
    rows: Ints
    cases: Cases
    faults: list[str]
    encoder: Encoder
    blank_as: Floats
    constant: list[str]
    basis: str


def read_history(run: Run, table: Table, label: str, group: str | None) -> History:
    if group is not None and table.find(group) == table.find(label):
        raise InputError(f"--group and --label are both {label!r}. Group by the incident or the machine instead.")
    faults, rows, fault = _read_faults(run, table, table.find(label))
    # Sorted, so that the order of the file's columns cannot change the answer.
    names = sorted(choose_inputs(run, table, [label, group], constants=True))
    if len(names) > MOST_SYMPTOMS:
        raise InputError(f"{table.source} has {len(names):,} symptoms. Keep at most {MOST_SYMPTOMS:,}.")
    encoder = Encoder.fit(table, names)
    values = encoder.encode(table)[rows]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    ticks = (low == high) & np.isnan(values).any(axis=0)
    useful = np.flatnonzero((low < high) | ticks)
    if not len(useful):
        raise InputError(f"No symptom in {table.source} differs between the labelled cases. Add some that do.")
    constant = [name for index, name in enumerate(names) if index not in useful]
    for name in constant:
        run.set_aside(name, "the same in every case")
    if ticks.any():
        run.note(f"Blank is read as 'no' in {listing(np.array(names)[ticks])}, as the other cells all hold one mark.")
    blank_as = np.where(ticks, np.where(encoder.categorical, -2.0, np.where(low == 0, 1.0, 0.0)), np.nan)[useful]
    values, encoder = values[:, useful], encoder.take(useful)
    values = np.where(np.isnan(values), blank_as, values)

    pattern = identical_rows(values)
    cases = Cases(values, encoder.categorical, len(faults), fault, pattern, pattern)
    if repeats := len(rows) - len(cases.firsts(pattern)):
        run.note(f"Duplicates, with the same symptoms and fault as an earlier case: {counted(repeats, 'row')}.")
    cases.group, basis = _groups(run, table, group, cases, rows)
    return History(table, rows, cases, faults, encoder, blank_as, constant, basis)


def _read_faults(run: Run, table: Table, label: str) -> tuple[list[str], Ints, Ints]:
    """The faults' names, the rows that have one, and their codes."""
    column = Encoder.fit(table, [label], categories=[label]).inputs[0]
    faults = column.levels or []
    measured = table.columns[label].kind == "number" and len(faults) > 20 and np.nansum(table.numbers(label) % 1) > 0
    if len(faults) > MOST_FAULTS or measured:
        raise InputError(
            f"{label!r} in {table.source} has {len(faults):,} different values. Give a --label that names at most "
            f"{MOST_FAULTS} faults; for a measurement, use `millsight predict`."
        )
    if len(faults) < 2:
        found = f"only {faults[0]!r}" if faults else "no fault"
        raise InputError(f"{label!r} in {table.source} names {found}. Add cases, so that there are two or more faults.")
    codes = column.encode(table)
    rows = np.flatnonzero(codes >= 0)
    if blank := len(table) - len(rows):
        run.note(f"{label!r} is blank in {counted(blank, 'row')}: not learned from, but diagnosed in unlabelled.csv.")
    if spellings := set(table.labels(label).drop_nulls().unique()) - set(faults):
        run.note(f"Read as another spelling of a fault, by case or spaces: {listing(sorted(spellings))}.")
    fault = codes[rows].astype(np.int64)
    if rare := [name for name, count in zip(faults, np.bincount(fault)) if count < RARE]:
        run.note(f"Rare faults, with fewer than {RARE} cases: {listing(rare)}. Little can be learned of them.")
    return faults, rows, fault


def _groups(run: Run, table: Table, group: str | None, cases: Cases, rows: Ints) -> tuple[Ints, str]:
    """Sharing some values is what the cases of one fault do, so only the whole pattern is offered as a sign of kin."""
    usual = _usual(cases) & cases.testable
    if usual.any():
        run.note(
            f"{counted(usual.sum(), 'case')} show their fault's usual pattern, about as often as separate cases would. "
            "They are not taken for copies, and may fall in different folds."
        )
    key = -1.0 - np.arange(len(table))
    key[rows[~usual]] = cases.pattern[~usual]
    groups = find_groups(run, table, group, [], key[:, None])
    return groups.codes[rows], groups.basis


def _usual(cases: Cases) -> Flags:
    """Cases whose pattern is common in its fault, and not much more so than its symptoms' own frequencies predict.

    With a few yes/no symptoms most cases are such. Holding them all out at once would test on a fault never seen.
    """
    _, first, member, sizes = np.unique(
        cases.pattern * cases.faults + cases.fault, return_index=True, return_inverse=True, return_counts=True
    )
    usual = (sizes >= 10) & (sizes >= 0.2 * cases.counts[cases.fault[first]])
    for index in np.flatnonzero(usual):
        own, row = cases.values[cases.fault == cases.fault[first[index]]], cases.values[first[index]]
        alike = (own == row) | (np.isnan(own) & np.isnan(row))
        usual[index] = len(own) * alike.mean(axis=0).prod() >= sizes[index] / 2
    return usual[member]
