from dataclasses import replace

import numpy as np
import pytest

from millsight.methods.trees.boosting import boost_each
from millsight.methods.trees.convert import from_lightgbm

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(2, 400, 5))
Y = np.column_stack([X[:, 0] * X[:, 1], X[:, 2], np.ones(400)])
X[::7, 0] = NEW[::3, 0] = NEW[::4, 2] = np.nan


def test_equals_lightgbm_with_gaps_and_trees_of_one_leaf():
    boosters = boost_each(X, Y.T, 30, seed=0)
    expected = np.column_stack([booster.predict(NEW) for booster in boosters])
    np.testing.assert_allclose(from_lightgbm(boosters).predict(NEW), expected, atol=1e-6)


def test_rows_without_a_target_are_left_out():
    target = np.where(np.arange(400) % 2, np.nan, 10 + Y[:, 1])
    first, second = boost_each(X, [target, -Y[:, 1]], 60, seed=0)
    assert np.abs(first.predict(X) - 10 - Y[:, 1]).mean() < 0.2
    assert np.abs(second.predict(X) + Y[:, 1]).mean() < 0.2


def test_a_tree_that_loops_or_leaves_its_arrays_is_refused():
    forest = from_lightgbm(boost_each(X, Y.T[:1], 3, seed=0))
    for damage in (
        {"children": forest.children.clip(max=0)},
        {"feature": forest.feature + 5},
        {"leaves": forest.leaves[:2]},
    ):
        with pytest.raises(ValueError, match=r"loop|index"):
            replace(forest, **damage)
