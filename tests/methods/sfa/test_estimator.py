import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.utils.estimator_checks import parametrize_with_checks

from millsight.methods import SFA
from tests.reference.sfa import slow_features


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    sources = [lfilter([1], [1, -pole], rng.normal(size=5000)) for pole in (0.99, 0.9, 0.6, 0)]
    return np.column_stack(sources) @ rng.normal(size=(4, 4))


def assert_equal_up_to_sign(ours, theirs, tolerance=1e-7):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=tolerance)


@parametrize_with_checks([SFA()])
def test_scikit_learn(estimator, check):
    check(estimator)


def test_equals_the_reference_and_takes_no_step_across_a_break(X):
    X[3000:] += 50
    features, slowness = slow_features(X[:3000], X[3000:])
    sfa = SFA()
    assert_equal_up_to_sign(sfa.fit_transform(X, breaks=np.arange(5000) == 3000), features)
    assert sfa.slowness_ == pytest.approx(slowness)


def test_lags_are_earlier_rows(X):
    earlier = np.vstack([X[:1], X[:-1]])
    assert_equal_up_to_sign(SFA(lags=1).fit_transform(X), slow_features(np.hstack([X, earlier]))[0], 1e-6)


def test_units_order_constants_and_twins_change_nothing(X):
    awkward = np.column_stack([X[:, ::-1] * [1e-6, 1, 1e6, 1] + [0, 1e6, 0, 0], np.full(5000, 0.1)])
    np.testing.assert_allclose(SFA().fit_transform(awkward), SFA().fit_transform(X), atol=1e-6)
    assert_equal_up_to_sign(SFA().fit_transform(np.hstack([X, X[:, :2]])), SFA().fit_transform(X))


def test_more_columns_than_rows():
    features = SFA().fit_transform(np.random.default_rng(1).normal(size=(10, 40)))
    np.testing.assert_allclose(np.cov(features.T), np.eye(9), atol=1e-9)


def test_threads_change_nothing(X):
    assert np.array_equal(SFA(n_jobs=1).fit(X).components_, SFA(n_jobs=3).fit(X).components_)


def test_agrees_with_sklearn_sfa(X):
    sksfa = pytest.importorskip("sksfa")
    assert_equal_up_to_sign(SFA().fit_transform(X), sksfa.SFA(4).fit(X).transform(X), 1e-3)
