import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from millsight.methods import SubtractiveClustering
from millsight.methods.clustering.batch import densities, paper_radius
from tests.reference import clustering as naive


def blob(centre, rows=100, seed=0):
    return np.random.default_rng(seed).normal(centre, 0.1, (rows, len(centre)))


@parametrize_with_checks([SubtractiveClustering()])
def test_estimator(estimator, check):
    check(estimator)


@given(st.integers(2, 600), st.integers(1, 6), st.integers(0, 999), st.sampled_from([0.2, 0.5, 1.0]))
def test_equals_the_naive_method(rows, width, seed, share):
    points = np.random.default_rng(seed).lognormal(size=(rows + 3, width))
    assert paper_radius(points) == pytest.approx(naive.radius(points), rel=1e-12)
    radius = share * naive.radius(points)
    np.testing.assert_allclose(densities(points, radius), naive.densities(points, radius), rtol=1e-11)
    if rows > 100:  # among few points, densities tie to the last digit
        model = SubtractiveClustering(radius).fit(points)
        np.testing.assert_array_equal(model.cluster_centers_, points[naive.centres(points, radius)])


def test_threads_and_layout_change_nothing():
    points = np.random.default_rng(0).integers(0, 50, (1500, 4))
    np.testing.assert_array_equal(densities(points * 1.0, 20, 1), densities(points * 1.0, 20, 2))
    strided = np.asfortranarray(points.astype(np.float32))
    strided.flags.writeable = False
    first, *others = (SubtractiveClustering().fit(one).cluster_centers_ for one in (points * 1.0, points, strided))
    for other in others:
        np.testing.assert_array_equal(first, other)


def test_identical_points_are_one_cluster():
    assert len(SubtractiveClustering().fit(np.ones((20, 3))).cluster_centers_) == 1


def test_a_spike_founds_nothing_and_a_new_regime_does():
    model = SubtractiveClustering(1).fit(blob([0, 0]))
    assert len(model.partial_fit([[1e6, 0], [0, 0], [1e6, 0]]).cluster_centers_) == 1
    model.partial_fit(blob([5, 5]))
    np.testing.assert_allclose(model.cluster_centers_, [[0, 0], [5, 5]], atol=0.1)


def test_interleaved_new_regimes_are_both_found():
    mixed = np.random.default_rng(0).permutation(np.vstack([blob([5, 5]), blob([-5, 5]), blob([0, 0])]))
    assert len(SubtractiveClustering(1).fit(blob([0, 0])).partial_fit(mixed).cluster_centers_) == 3


def test_a_centre_follows_drift_and_merges_with_one_it_meets():
    model = SubtractiveClustering(1, forgetting=0.95).fit(np.vstack([blob([0, 0]), blob([3, 0])]))
    path = np.linspace([3, 0], [0.2, 0], 600)
    assert len(model.partial_fit(path[:200]).cluster_centers_) == 2
    assert model.cluster_centers_[:, 0].max() == pytest.approx(path[200, 0], abs=0.2)
    model.partial_fit(path[200:] + np.array([0, 0.45]))
    model.partial_fit(np.linspace([0.6, 0.45], [0.3, 0.3], 100))
    assert model.cluster_ids_.tolist() == [0]


def test_the_least_dense_centre_is_retired():
    model = SubtractiveClustering(1, max_clusters=3).fit(blob([0, 0], 500))
    for step in range(1, 9):
        model.partial_fit(blob([5 * step, 0], 20 + step))
    assert sorted(model.cluster_centers_[:, 0].round()) == [0, 35, 40]
    assert sorted(model.cluster_ids_) == [0, 7, 8]


def test_batches_equal_single_samples():
    points = np.cumsum(np.random.default_rng(1).normal(0, 0.2, (300, 2)), axis=0)
    whole, single = (SubtractiveClustering(1, max_clusters=4).fit(points[:50]) for _ in range(2))
    whole.partial_fit(points[50:])
    for point in points[50:]:
        single.partial_fit([point])
    np.testing.assert_array_equal(whole.cluster_centers_, single.cluster_centers_)
