"""Extremely randomised classification trees (Geurts 2006) that also judge their inputs on rows they did not see.

A search over sets of inputs grows hundreds of forests. These are grown without the interpreter, and leave whole groups
of rows out of each tree, which scikit-learn's cannot.
"""

from typing import Any, NamedTuple

import numpy as np

from millsight.methods.arrays import Array, Flags, Floats, Indices, Ints, Singles, floats
from millsight.methods.compiled import inlined, kernel
from millsight.methods.trees.forest import Forest

_ROWS_PER_TREE = 10_000
_IN_BAG = 0.7


class Grown(NamedTuple):
    """`votes` counts, for each row and class, the trees that did not see the row.

    `credit` is how much each input's splits raised the share of such rows' own class. Noise earns about zero.
    """

    forest: Forest
    votes: Floats
    credit: Floats


def grow_forest(
    X: Floats, y: Ints, classes: int, trees: int, seed: int, groups: Ints | None = None, weights: Floats | None = None
) -> Grown:
    """With `groups`, each tree leaves some of them out and is judged on their rows, which count by `weights`."""
    rng = np.random.default_rng(seed)
    by_class = np.argsort(y, kind="stable")
    columns = np.ascontiguousarray(X[by_class].T, np.float32)
    member = np.arange(len(y)) if groups is None else np.unique(groups[by_class], return_inverse=True)[1]
    share = min(1.0 if groups is None else _IN_BAG, _ROWS_PER_TREE / len(y))
    bags = (rng.random((trees, member.max() + 1), np.float32) < share)[:, member]
    bags[~bags.any(axis=1)] = True
    judged = np.zeros(len(y)) if groups is None else np.ones(len(y)) if weights is None else floats(weights[by_class])
    votes, credit = np.zeros((len(y), classes)), np.zeros(len(columns))
    state = rng.integers(1, 2**63, 1, np.uint64)
    roots, feature, threshold, children = _grow(
        columns, y[by_class].astype(np.int32), np.ascontiguousarray(bags), judged, state, votes, credit
    )
    # A leaf names one class, so that all trees share one leaf per class.
    leaves = np.eye(classes, dtype=np.float32) / np.float32(trees)
    no_gaps, outputs = np.zeros(len(feature), bool), np.zeros(trees, np.int32)
    forest = Forest(len(columns), classes, True, roots, outputs, feature, threshold, no_gaps, children, leaves)
    return Grown(forest, votes[np.argsort(by_class)], credit / trees / (judged.sum() or 1.0))


@inlined
def _below(state: Array, stop: int) -> Any:
    """A random integer, from a linear congruential generator's high bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(((state[0] >> np.uint64(32)) * np.uint64(stop)) >> np.uint64(32))


@kernel
def _class_runs(y: Indices, rows: Array, start: int, stop: int, edges: Ints) -> int:
    """A node's rows are sorted by class. Mark where each class starts and the last ends, and count them."""
    runs, edges[0] = 1, start
    for at in range(start + 1, stop):
        edges[runs] = at
        runs += y[rows[np.uint32(at)]] != y[rows[np.uint32(at - 1)]]
    edges[runs] = stop
    return runs


@kernel
def _best_split(columns: Singles, rows: Array, edges: Ints, runs: int, inputs: Ints, state: Array) -> tuple[int, Any]:
    """Cut √d inputs between the values of two random rows, and keep the cut of least Gini impurity, or -1 if none."""
    start, size = edges[0], edges[runs] - edges[0]
    best, chosen, best_cut, tries = 0.0, -1, np.float32(0), np.sqrt(len(inputs))
    for k in range(len(inputs)):
        other = k + _below(state, len(inputs) - k)
        inputs[k], inputs[other] = inputs[other], inputs[k]
        column = np.uint32(inputs[k])
        # The first row comes from a random class, or a rare one far out in a tail would seldom be cut off.
        run = _below(state, runs)
        first = second = columns[column, rows[edges[run] + _below(state, edges[run + 1] - edges[run])]]
        at = _below(state, size)
        for _ in range(size):
            second = columns[column, rows[np.uint32(start + at)]]
            if second != first:
                break
            at = at + 1 if at + 1 < size else 0
        if second == first:
            continue
        low, high = min(first, second), max(first, second)
        cut = np.float32(low + (high - low) * _below(state, 1024) / 1024)
        cut = cut if cut < high else low

        left = left_squares = right_squares = 0
        for run in range(runs):
            below = 0
            for at in range(edges[run], edges[run + 1]):
                below += columns[column, rows[np.uint32(at)]] <= cut
            left += below
            left_squares += below**2
            right_squares += (edges[run + 1] - edges[run] - below) ** 2
        purity = left_squares / left + right_squares / (size - left)
        if purity > best:
            best, chosen, best_cut = purity, inputs[k], cut
        tries -= 1
        if tries <= 0:
            break
    return chosen, best_cut


@kernel
def _partition(values: Singles, cut: Any, rows: Array, spare: Array, start: int, stop: int) -> int:
    """Put the rows at or below the cut first, keeping their order, and return where they end."""
    left, right = start, 0
    for at in range(start, stop):
        row = rows[np.uint32(at)]
        rows[np.uint32(left)] = spare[np.uint32(right)] = row
        below = values[row] <= cut
        left += below
        right += 1 - below
    for at in range(right):
        rows[np.uint32(left + at)] = spare[at]
    return left


@kernel
def _gain(y: Indices, rows: Array, edges: Ints, runs: int, judges: Array, weights: Floats, shares: Floats) -> float:
    """How much the share of each judge's own class rose from the parent node to this one.

    `shares` holds the parent's for each row, and after them room for this node's, for each class.
    """
    for run in range(runs):
        shares[len(y) + y[rows[edges[run]]]] = (edges[run + 1] - edges[run]) / (edges[runs] - edges[0])
    gain = 0.0
    for row in judges:
        share = shares[len(y) + y[row]]
        gain += weights[row] * (share - shares[row])
        shares[row] = share
    for run in range(runs):
        shares[len(y) + y[rows[edges[run]]]] = 0.0
    return gain


@kernel
def _grow(
    columns: Singles, y: Indices, bags: Flags, weights: Floats, state: Array, votes: Floats, credit: Floats
) -> tuple[Indices, Indices, Floats, Indices]:
    """Each node holds a stretch of `rows` that grow it, and one of `judges` that it has not seen."""
    (width, size), classes, most = columns.shape, votes.shape[1], bags.sum()
    roots, children = np.empty(len(bags), np.int32), np.empty(2 * most, np.int32)
    feature, threshold = np.empty(most, np.int32), np.empty(most)
    rows, judges, spare = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint32)
    inputs, edges, shares = np.arange(width), np.empty(classes + 1, np.int64), np.zeros(size + classes)
    nodes = 0
    for tree in range(len(bags)):
        count = others = 0
        for i in range(size):
            rows[count] = judges[others] = i
            count += bags[tree, i]
            others += not bags[tree, i] and weights[i] > 0
        pending = [(-1, 0, count, 0, others)]
        while pending:
            link, start, stop, first, last = pending.pop()
            runs = _class_runs(y, rows, start, stop, edges)
            gain = _gain(y, rows, edges, runs, judges[first:last], weights, shares)
            chosen, cut = _best_split(columns, rows, edges, runs, inputs, state) if runs > 1 else (-1, np.float32(0))
            if chosen < 0:
                label = y[rows[start + _below(state, stop - start)]]
                for at in range(first, last):
                    votes[judges[at], label] += 1
                node = -1 - label
            else:
                node, feature[nodes], threshold[nodes] = nodes, chosen, cut
                nodes += 1
                middle = _partition(columns[chosen], cut, rows, spare, start, stop)
                between = _partition(columns[chosen], cut, judges, spare, first, last)
                pending.append((2 * node + 1, middle, stop, between, last))
                pending.append((2 * node, start, middle, first, between))
            if link < 0:
                roots[tree] = node
            else:
                children[link] = node
                credit[feature[link // 2]] += gain
    return roots, feature[:nodes].copy(), threshold[:nodes].copy(), children[: 2 * nodes].copy().reshape(nodes, 2)
