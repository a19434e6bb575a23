"""Fitted LightGBM and scikit-learn ensembles as a `Forest`. Splits are on numbers: encode categories first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from millsight.methods.arrays import Array
from millsight.methods.trees.forest import Forest


class _Tree(NamedTuple):
    first_output: int
    feature: Array
    threshold: Array
    gap_goes_left: Array
    children: Array
    leaves: Array


def from_lightgbm(boosters: Sequence[Any]) -> Forest:
    """The raw scores of each booster, side by side."""
    trees, outputs = [], 0
    for booster in boosters:
        width = booster.num_model_per_iteration()
        texts = booster.model_to_string().split("end of trees")[0].split("\nTree=")[1:]
        trees += [_lightgbm_tree(text, outputs + index % width) for index, text in enumerate(texts)]
        outputs += width
    return _join(trees, boosters[0].num_feature(), outputs, single_precision=False)


def from_sklearn(forest: Any) -> Forest:
    """A random forest or extra trees: its predictions, or its class probabilities."""
    trees = [_sklearn_tree(member.tree_, 1 / len(forest.estimators_)) for member in forest.estimators_]
    return _join(trees, forest.n_features_in_, trees[0].leaves.shape[1], single_precision=True)


def _lightgbm_tree(text: str, output: int) -> _Tree:
    fields = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)

    def values(name: str, dtype: type = int) -> Array:
        return np.array(fields[name].split(), dtype)

    # Bit 0 of a decision marks a category split and bit 1 the default side; bits 2 and 3 say what counts as a gap.
    decision, threshold = values("decision_type"), values("threshold", float)
    if (decision & 0b101).any():
        raise ValueError("category splits and zero_as_missing are not supported")
    gap_goes_left = np.where(decision & 0b1000, decision & 0b10 > 0, threshold >= 0)
    children = np.column_stack([values("left_child"), values("right_child")])
    leaves = values("leaf_value", float)[:, None]
    return _Tree(output, values("split_feature"), threshold, gap_goes_left, children, leaves)


def _sklearn_tree(tree: Any, weight: float) -> _Tree:
    inner = tree.children_left >= 0
    place = np.where(inner, np.cumsum(inner) - 1, -np.cumsum(~inner))
    children = place[np.column_stack([tree.children_left[inner], tree.children_right[inner]])]
    leaves = tree.value[~inner].reshape((~inner).sum(), -1) * weight
    return _Tree(0, tree.feature[inner], tree.threshold[inner], tree.missing_go_to_left[inner], children, leaves)


def _join(trees: list[_Tree], features: int, outputs: int, single_precision: bool) -> Forest:
    roots, children, nodes, leaves = [], [], 0, 0
    for tree in trees:
        roots.append(nodes if len(tree.feature) else ~leaves)
        children.append(np.where(tree.children >= 0, tree.children + nodes, tree.children - leaves))
        nodes, leaves = nodes + len(tree.feature), leaves + len(tree.leaves)
    return Forest(
        int(features),
        outputs,
        single_precision,
        roots=np.array(roots, np.int32),
        first_output=np.array([tree.first_output for tree in trees], np.int32),
        feature=np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        gap_goes_left=np.concatenate([tree.gap_goes_left for tree in trees]).astype(bool),
        children=np.concatenate(children).astype(np.int32),
        leaves=np.concatenate([tree.leaves for tree in trees]).astype(np.float32),
    )
