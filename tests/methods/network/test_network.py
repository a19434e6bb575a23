import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from millsight.methods.network.arrays import Network
from millsight.methods.network.training import fit_network, from_sklearn


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seen", [[0, 1, 2, 3], [0, 2, 3], [1, 3]])
def test_the_arrays_answer_as_scikit_learn_does(seen):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)), rng.choice(seen, 60)
    trained = MLPClassifier((5,), "tanh", solver="lbfgs", max_iter=20, random_state=0).fit(X, y)
    network = from_sklearn(trained, 4)
    assert network.shares(X)[:, seen] == pytest.approx(trained.predict_proba(X), abs=1e-12)
    assert np.array_equal(network.shares(X[7:8]), network.shares(X)[7:8])


def test_has_the_papers_shape_and_learns_exclusive_or():
    X = np.random.default_rng(0).choice([-1.0, 1.0], (300, 8))
    y = (X[:, 0] != X[:, 1]).astype(int)
    network = fit_network(X[:200], y[:200], 8, seed=0)
    assert (network.hidden.shape, network.output.shape) == ((8 + 1, 17), (17 + 1, 8))
    assert np.array_equal(network.shares(X[200:]).argmax(axis=1), y[200:])


def test_refuses_layers_that_do_not_fit():
    with pytest.raises(ValueError, match="shape"):
        Network(np.zeros((3, 4)), np.zeros((4, 2)))
    with pytest.raises(ValueError, match="shape"):
        Network(np.zeros((3, 4)), np.zeros((5, 2))).shares(np.zeros((1, 3)))
