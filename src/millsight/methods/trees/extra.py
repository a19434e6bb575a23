"""Extremely randomised classification trees (Geurts 2006) that also judge their inputs on rows they did not see.

A search over sets of inputs grows hundreds of forests. These are grown without the interpreter, and leave whole groups
of rows out of each tree, which scikit-learn's cannot.
"""

from typing import NamedTuple

import numpy as np

from millsight.methods.arrays import Flags, Floats, Indices, Ints, Singles, floats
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
def _below(state: Ints, stop: int) -> int:
    """A random integer, from a linear congruential generator's high bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(((state[0] >> np.uint64(32)) * np.uint64(stop)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def _random_cut(values: Singles, rows: Indices, start: int, stop: int, state: Ints) -> float:
    """A threshold between the values of two random rows, or NaN if all are equal."""
    first = values[rows[start + _below(state, stop - start)]]
    at = start + _below(state, stop - start)
    for _ in range(stop - start):
        second = values[rows[at]]
        if second != first:
            low, high = min(first, second), max(first, second)
            cut = np.float32(low + (high - low) * _below(state, 1024) / 1024)
            return cut if cut < high else low
        at = at + 1 if at + 1 < stop else start
    return np.float32(np.nan)  # type: ignore[return-value]


@inlined
def _purity(values: Singles, cut: float, rows: Indices, edges: Ints, runs: int) -> float:
    """Rises as Gini impurity falls. The rows of one class lie together, between two `edges`."""
    left = left_squares = right_squares = 0
    for run in range(runs):
        below = 0
        for at in range(edges[run], edges[run + 1]):
            below += values[rows[np.uint32(at)]] <= cut
        left += below
        left_squares += below**2
        right_squares += (edges[run + 1] - edges[run] - below) ** 2
    return left_squares / left + right_squares / (edges[runs] - edges[0] - left)


@inlined
def _partition(values: Singles, cut: float, rows: Indices, spare: Indices, start: int, stop: int) -> int:
    """Put the rows at or below the cut first, keeping their order, and return where they end."""
    left, right = start, 0
    for at in range(start, stop):
        row = rows[np.uint32(at)]
        rows[np.uint32(left)] = spare[np.uint32(right)] = row
        below = values[row] <= cut
        left += below
        right += 1 - below
    for at in range(right):
        rows[left + at] = spare[at]
    return left


@kernel
def _grow(
    columns: Singles, y: Indices, bags: Flags, weights: Floats, state: Ints, votes: Floats, credit: Floats
) -> tuple[Indices, Indices, Floats, Indices]:
    """Each node holds a stretch of `rows` that grow it, and one of `unseen` that judge it."""
    width, size = columns.shape
    most = bags.sum()
    roots, children = np.empty(len(bags), np.int32), np.empty(2 * most, np.int32)
    feature, threshold = np.empty(most, np.int32), np.empty(most)
    rows, unseen, spare = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint32)
    inputs, edges = np.arange(width), np.empty(votes.shape[1] + 1, np.int64)
    shares, earlier = np.zeros(votes.shape[1]), np.empty(size)
    tries, nodes = int(np.ceil(np.sqrt(width))), 0
    for tree in range(len(bags)):
        count = others = 0
        for i in range(size):
            rows[count] = unseen[others] = i
            count += bags[tree, i]
            others += not bags[tree, i] and weights[i] > 0
        pending = [(-1, 0, count, 0, others)]
        while pending:
            link, start, stop, first, last = pending.pop()
            runs, edges[0] = 0, start
            for at in range(start + 1, stop):
                edges[runs + 1] = at
                runs += y[rows[at]] != y[rows[at - 1]]
            runs += 1
            edges[runs] = stop

            for run in range(runs):
                shares[y[rows[edges[run]]]] = (edges[run + 1] - edges[run]) / (stop - start)
            for at in range(first, last):
                row = unseen[at]
                if link >= 0:
                    credit[feature[link // 2]] += weights[row] * (shares[y[row]] - earlier[row])
                earlier[row] = shares[y[row]]
            for run in range(runs):
                shares[y[rows[edges[run]]]] = 0.0

            best, chosen, best_cut, tried = 0.0, -1, np.float32(0), 0
            for k in range(width if runs > 1 else 0):
                other = k + _below(state, width - k)
                inputs[k], inputs[other] = inputs[other], inputs[k]
                values = columns[inputs[k]]
                cut = _random_cut(values, rows, start, stop, state)
                if cut == cut:
                    purity = _purity(values, cut, rows, edges, runs)
                    if purity > best:
                        best, chosen, best_cut = purity, inputs[k], cut
                    tried += 1
                    if tried == tries:
                        break

            if chosen < 0:
                label = y[rows[start + _below(state, stop - start)]]
                for at in range(first, last):
                    votes[unseen[at], label] += 1
                node = -1 - label
            else:
                node, feature[nodes], threshold[nodes] = nodes, chosen, best_cut
                nodes += 1
                middle = _partition(columns[chosen], best_cut, rows, spare, start, stop)
                between = _partition(columns[chosen], best_cut, unseen, spare, first, last)
                pending.append((2 * node + 1, middle, stop, between, last))
                pending.append((2 * node, start, middle, first, between))
            if link < 0:
                roots[tree] = node
            else:
                children[link] = node
    return roots, feature[:nodes].copy(), threshold[:nodes].copy(), children[: 2 * nodes].copy().reshape(nodes, 2)
