"""Nested validation: each fold chooses its own symptoms, classifier, calibration and limit for "unknown"."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from millsight.jobs.diagnose.cases import Cases
from millsight.jobs.diagnose.classifiers import EXTRA, SOM, Choice, candidates, choose, train
from millsight.jobs.diagnose.design import Design
from millsight.jobs.diagnose.known import KnownCases, strangeness
from millsight.jobs.diagnose.model import Committee, shares_despite_gaps, sharpened
from millsight.jobs.diagnose.selection import SEARCHED_CASES, Selection, select
from millsight.jobs.shared.run import Run
from millsight.jobs.shared.splits import Split, group_splits, sample_rows
from millsight.methods.arrays import Flags, Floats, Ints

_FOLDS = 5
_FEWEST_CASES = 10
_ENOUGH_TESTS = 5000
_MOST_TESTS = 10_000


@dataclass
class Learned:
    """`caught` is the share of each fault's cases that would be unknown, had it never been seen."""

    selection: Selection
    design: Design
    committees: dict[str, Committee]
    known: KnownCases
    caught: Floats


@dataclass
class Fold:
    """`shares` holds each classifier's opinion of the test `rows`, and `chances` the chosen one's, calibrated."""

    rows: Ints
    selection: Selection
    shares: dict[str, Floats]
    chances: Floats
    unknown: Flags
    right_with_all: Flags


@dataclass
class Validation:
    """The folds' test cases, end to end."""

    folds: list[Fold]
    rows: Ints
    fault: Ints
    shares: dict[str, Floats]
    diagnosis: Ints
    confidence: Floats
    unknown: Flags
    right_with_all: Flags

    @property
    def right(self) -> Flags:
        return self.diagnosis == self.fault


def learn_and_validate(run: Run, cases: Cases) -> tuple[Learned, Choice, Validation | None]:
    splits = _splits(cases, run.seed)
    tasks: list[Split | None] = [None, *splits]
    label = "Choosing symptoms and validating" if splits else "Choosing symptoms"
    learned, *folds = run.map(partial(_task, cases, bool(splits), run.paper, run.seed), tasks, label)
    if not folds:
        return learned, Choice(SOM if run.paper else EXTRA), None
    validation = _joined(folds, cases)
    return learned, choose(validation.shares, validation.fault), validation


def _splits(cases: Cases, seed: int) -> list[Split]:
    """None if too few cases can be tested; on a long table, only the folds it takes to test enough of them."""
    testable = cases.testable
    if testable.sum() < max(_FEWEST_CASES, len(cases) / 2) and (
        testable.sum() < 10 * _FEWEST_CASES or len(np.unique(cases.fault[testable])) < cases.faults / 2
    ):
        return []
    splits: list[Split] = []
    for train_rows, test_rows in group_splits(cases.group, _FOLDS, seed, cases.fault):
        test_rows = test_rows[testable[test_rows]]
        if len(test_rows) and sum(len(split.test) for split in splits) < _ENOUGH_TESTS:
            splits.append(Split(train_rows, test_rows[sample_rows(len(test_rows), _MOST_TESTS, seed)]))
    return splits


def _task(cases: Cases, validated: bool, paper: bool, seed: int, split: Split | None) -> Learned | Fold:
    """The final model is learned beside the folds, as it needs nothing from them until its classifier is chosen."""
    if split is None:
        return _learn(cases, cases.take(np.arange(0)) if validated else None, paper, seed)
    known_cases, test = cases.take(split.train), cases.take(split.test)
    learned = _learn(known_cases, test, paper, seed)
    choice = _choose_inside(known_cases.only(learned.selection.kept), paper, seed)
    columns = learned.design.expand(test.values[:, learned.selection.kept])
    shares = {
        name: shares_despite_gaps(committee, learned.design, learned.known, columns)
        for name, committee in learned.committees.items()
    }
    unknown = strangeness(learned.known.distances(columns)) > learned.known.limit
    with_all = _opinions(known_cases, test, [choice.name], seed)[choice.name].argmax(axis=1) == test.fault
    return Fold(split.test, learned.selection, shares, sharpened(shares[choice.name], choice.power), unknown, with_all)


def _learn(cases: Cases, test: Cases | None, paper: bool, seed: int) -> Learned:
    selection = select(cases, test, paper, seed)
    reduced = cases.only(selection.kept)
    design, committees = train(reduced, candidates(paper), seed)
    return Learned(selection, design, committees, *KnownCases.fit(reduced, design, seed))


def _choose_inside(cases: Cases, paper: bool, seed: int) -> Choice:
    """Hold out a third of a fold's training cases, so that its test cases choose nothing."""
    cases = cases.sample(2 * SEARCHED_CASES, seed)
    inner, held = group_splits(cases.group, 3, seed, cases.fault)[-1]
    held = held[np.isin(cases.fault[held], cases.fault[inner])]
    if not len(held):
        return Choice(candidates(paper)[0])
    return choose(_opinions(cases.take(inner), cases.take(held), candidates(paper), seed), cases.fault[held])


def _opinions(known: Cases, test: Cases, names: list[str], seed: int) -> dict[str, Floats]:
    design, committees = train(known, names, seed)
    columns = design.filled(test.values)
    return {name: committee.shares(columns) for name, committee in committees.items()}


def _joined(folds: list[Fold], cases: Cases) -> Validation:
    rows, chances, unknown, right_with_all = (
        np.concatenate([getattr(fold, name) for fold in folds])
        for name in ("rows", "chances", "unknown", "right_with_all")
    )
    shares = {name: np.concatenate([fold.shares[name] for fold in folds]) for name in folds[0].shares}
    diagnosis, confidence = chances.argmax(axis=1), chances.max(axis=1)
    return Validation(folds, rows, cases.fault[rows], shares, diagnosis, confidence, unknown, right_with_all)
