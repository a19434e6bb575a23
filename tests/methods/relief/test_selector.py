import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from millsight.methods import ReliefFSelector
from millsight.methods.relief.weights import relieff_weights
from tests.reference.relief import relieff


@parametrize_with_checks([ReliefFSelector()])
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("rows", "width", "classes", "k"), [(61, 1, 2, 3), (90, 7, 4, 10), (70, 300, 3, 5), (99, 3, 2, 40)]
)
def test_equals_the_reference(rows, width, classes, k):
    rng = np.random.default_rng(rows)
    X, y = rng.lognormal(size=(rows, width)), rng.integers(classes, size=rows)
    assert ReliefFSelector(k).fit(X, y).scores_ == pytest.approx(relieff(X, y, k), abs=1e-9)


def test_screening_loses_no_neighbour_when_a_spike_crowds_the_codes():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1300, 40)), rng.integers(2, size=1300)
    X[0] = 500
    anchors = np.arange(1, 1300, 100)
    assert relieff_weights(X, y, 10, anchors) == pytest.approx(relieff(X, y, 10, anchors=anchors), abs=1e-9)


@pytest.mark.parametrize("numbers", [0, 3])
def test_categories_gaps_ties_and_tiny_classes(numbers):
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.integers([2, 3, 5, 30], size=(200, 4)) * 1.5, rng.normal(size=(200, numbers))])
    X[rng.random(X.shape) < 0.1] = np.nan
    y = np.r_[2, 3, 3, rng.integers(2, size=197)]
    scores = ReliefFSelector(4, categorical=[0, 1, 2, 3]).fit(X, y).scores_
    assert scores == pytest.approx(relieff(X, y, 4, [0, 1, 2, 3]), abs=1e-9)


def test_constant_and_empty_columns_weigh_nothing_and_twins_the_same():
    x = np.random.default_rng(2).normal(size=80)
    scores = ReliefFSelector().fit(np.column_stack([x, x, np.ones(80), np.full(80, np.nan)]), x > 0).scores_
    assert scores[0] == scores[1] > 0
    assert scores[2:].tolist() == [0, 0]


def test_threads_layout_and_column_order_change_nothing():
    rng = np.random.default_rng(3)
    X, y = rng.integers(7, size=(1500, 9)), rng.integers(3, size=1500)
    scores = ReliefFSelector(n_jobs=1).fit(X.astype(float), y).scores_
    assert np.array_equal(ReliefFSelector(n_jobs=3).fit(np.asfortranarray(X, np.float32), y).scores_, scores)
    assert ReliefFSelector().fit(X[:, ::-1], y).scores_[::-1] == pytest.approx(scores, abs=1e-12)


def test_sampled_anchors_find_an_interaction():
    X = np.random.default_rng(4).normal(size=(2000, 10))
    y = X[:, 2] * X[:, 7] > 0
    sampled = ReliefFSelector(n_samples=200, share=0.8).fit(X, y)
    assert sampled.get_support(indices=True).tolist() == [2, 7]
    assert not np.array_equal(sampled.scores_, ReliefFSelector().fit(X, y).scores_)


def test_agrees_with_skrebate_on_two_classes():
    skrebate = pytest.importorskip("skrebate")
    X = np.random.default_rng(5).normal(size=(120, 6))
    y = (X[:, 0] + X[:, 1] > 0).astype(int)
    expected = skrebate.ReliefF(n_neighbors=10).fit(X, y).feature_importances_
    assert ReliefFSelector().fit(X, y).scores_ == pytest.approx(expected, abs=1e-9)
