"""Choosing the symptoms: entropy and the labels each propose an order, and accuracy on unseen cases decides."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from millsight.jobs.diagnose.cases import Cases
from millsight.jobs.diagnose.design import Design
from millsight.jobs.shared.splits import sample_rows
from millsight.methods.arrays import Array, Flags, Floats, Ints
from millsight.methods.reduction.measure import Elimination, Similarities
from millsight.methods.trees.extra import grow_forest

ENTROPY, SUPERVISED = "entropy", "supervised"
SEARCHED_CASES = 3000
ENTROPY_TOLERANCE = 0.01
_STANDARD_ERRORS, _LEAST_TOLERANCE = 0.4, 0.002
_FAR_BEHIND = 0.06
_FEWEST_TREES = 25
_TWO_SYMPTOMS = 4.0  # the squared distance that two differing categories make
_ANY_DIFFERENCE = 1e-6


@dataclass
class Curve:
    """An order of the symptoms, best first, tried at each size of the `ladder`.

    `merit` comes from the training cases and chooses. `right` counts the test cases named correctly, and only reports.
    """

    order: Ints
    merit: Floats
    right: Ints


@dataclass
class Selection:
    """`kept` is best first, and was cut from the order named `by`."""

    kept: Ints
    by: str
    order: Ints
    entropy: Elimination
    curves: dict[str, Curve]


def ladder(symptoms: int) -> list[int]:
    """The sizes to try.

    >>> ladder(20)
    [20, 18, 16, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]
    """
    sizes = [symptoms]
    while (size := sizes[-1]) > 1:
        sizes.append(size - max(1, size // (8 if size <= 40 else 4)))
    return sizes


def entropy_cases(symptoms: int, paper: bool) -> int:
    """The cases on which entropy is measured. Its cost grows with their square."""
    return int(np.clip((8000 if paper else 2000) / symptoms**0.5, 100, 2000 if paper else 300))


def select(train: Cases, test: Cases | None, paper: bool, seed: int) -> Selection:
    """With no `test` nothing can be validated, so symptoms go only while the faults stay well apart."""
    width = train.values.shape[1]
    measured = train.values[sample_rows(len(train), entropy_cases(width, paper), seed)]
    two_valued = np.array([len(np.unique(column[~np.isnan(column)])) <= 2 for column in measured.T])
    entropy = Similarities(measured, train.categorical | two_valued).eliminate()
    train = train.sample(SEARCHED_CASES, seed)
    design = Design.fit(train.values, train.categorical)
    by, order, size, curves = ENTROPY, entropy.order, entropy.size_within(ENTROPY_TOLERANCE) if paper else 1, {}
    if test is not None:
        search = _Search(train, test, design, seed)
        curves[ENTROPY] = search.follow(entropy.order, reorder=False)
        if not paper:
            curves[SUPERVISED] = search.follow(entropy.order, reorder=True)
            by, size = _smallest(curves, ladder(width), len(train))
            order = curves[by].order
    margin = _TWO_SYMPTOMS if test is None and not paper else _ANY_DIFFERENCE
    untested = np.ones(len(train), bool) if test is None else ~train.testable
    return Selection(_keep_apart(train, untested, design, order, size, margin), by, order, entropy, curves)


class _Search:
    def __init__(self, train: Cases, test: Cases, design: Design, seed: int) -> None:
        self.train, self.test, self.source, self.seed = train, test, design.source, seed
        self.columns, self.test_columns = design.filled(train.values), design.filled(test.values)
        self.trees = int(np.clip(80_000 // len(train), 40, 150))
        # Half of the weight goes to the faults equally, or a rare fault's only symptom would not be worth keeping.
        self.worth = 1 + np.minimum(len(train) / train.faults / np.maximum(train.counts, 1), 20)
        self.weights = self.worth[train.fault] * train.testable
        self.overlap = _overlap(self.columns, self.source)

    def follow(self, order: Ints, reorder: bool) -> Curve:
        """Go down the ladder. With `reorder`, each forest decides which symptoms the next one goes without."""
        merit: list[float] = []
        order, right, train = order.copy(), [], self.train
        for size in ladder(len(order)):
            used = np.isin(self.source, order[:size])
            # A set far behind the best cannot be chosen, and needs only enough trees to be drawn.
            trees = self.trees if not merit or merit[-1] > max(merit) - _FAR_BEHIND else _FEWEST_TREES
            columns = self.columns[:, used]
            grown = grow_forest(columns, train.fault, train.faults, trees, self.seed, train.group, self.weights)
            merit.append(self._merit(grown.votes))
            right.append((grown.forest.predict(self.test_columns[:, used]).argmax(axis=1) == self.test.fault).sum())
            if reorder:
                order[:size] = self._ranked(order[:size], np.bincount(self.source[used], grown.credit, len(order)))
        return Curve(order, np.array(merit), np.array(right))

    def _merit(self, votes: Floats) -> float:
        """Weighted accuracy, in which a near tie counts as about half, so that it does not jump from size to size."""
        votes = votes * self.worth
        shares = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
        own = np.arange(self.train.faults) == self.train.fault[:, None]
        lead = shares[own] - np.where(own, 0, shares).max(axis=1)
        return float((self.weights / (1 + np.exp(-20 * lead))).sum() / (self.weights.sum() or 1.0))

    def _ranked(self, symptoms: Ints, credit: Array) -> Ints:
        """Twins share their credit, so the lesser loses the part of it that a better symptom repeats."""
        symptoms = symptoms[np.argsort(-credit[symptoms], kind="stable")]
        repeated = np.tril(self.overlap[np.ix_(symptoms, symptoms)], -1).max(axis=1)
        worth = credit[symptoms] * np.where(credit[symptoms] > 0, 1 - repeated, 1)
        return symptoms[np.argsort(-worth, kind="stable")]


def _overlap(columns: Floats, source: Ints) -> Floats:
    """How much of each symptom (row) another (column) repeats, as a squared correlation."""
    centred = (columns - columns.mean(axis=0)).astype(np.float32)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-6)
    starts = np.flatnonzero(np.diff(source, prepend=-1))
    ends = [*starts[1:], len(source)]
    best = (np.maximum.reduceat((centred[:, a:b].T @ centred) ** 2, starts, axis=1) for a, b in zip(starts, ends))
    return np.array([part.mean(axis=0) for part in best], np.float64)


def _smallest(curves: dict[str, Curve], sizes: list[int], cases: int) -> tuple[str, int]:
    """The order and size of the smallest set that is about as good as the best.

    The best is a median of three neighbouring sizes, or one lucky forest would set the bar.
    """
    best = max(median_filter(curve.merit, 3, mode="nearest").max() for curve in curves.values())
    enough = best - max(_LEAST_TOLERANCE, _STANDARD_ERRORS * np.sqrt(best * (1 - best) / cases))
    size, _, name = min(
        (size, -merit, name)
        for name, curve in curves.items()
        for size, merit in zip(sizes, curve.merit)
        if merit >= enough
    )
    return name, size


def _keep_apart(cases: Cases, untested: Flags, design: Design, order: Ints, size: int, margin: float) -> Ints:
    """The first `size` of `order`, and any others that keep each `untested` case `margin` from other faults."""
    distinct = cases.firsts(cases.pattern)
    guarded = distinct[untested[distinct]]
    guarded = guarded[sample_rows(len(guarded), 400, 0)]
    columns = design.filled(cases.values)

    def squares(symptom: int) -> Floats:
        own = columns[:, design.source == symptom].T
        return np.sum([np.subtract.outer(column[guarded], column[distinct]) ** 2 for column in own], axis=0)

    apart = sum(map(squares, order), np.zeros((len(guarded), len(distinct))))
    needed = np.minimum(apart, margin) * (cases.fault[guarded, None] != cases.fault[distinct]) - 1e-9
    kept = order.tolist()
    for symptom in order[::-1][: len(order) - size]:
        if ((rest := apart - squares(symptom)) >= needed).all():
            apart = rest
            kept.remove(symptom)
    return np.array(kept)
