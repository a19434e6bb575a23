"""Back-propagation, by scikit-learn."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from millsight.methods.arrays import Floats, Ints
from millsight.methods.network.arrays import Network

_MOST_UNITS = 64


def fit_network(X: Floats, y: Ints, classes: int, seed: int, steps: int = 80) -> Network:
    """Train 2d + 1 hidden units on d inputs, the rule behind the paper's 8-17-8. Scale the inputs first."""
    units = min(max(2 * X.shape[1] + 1, classes), _MOST_UNITS)
    network = MLPClassifier((units,), "tanh", solver="lbfgs", alpha=1.0, max_iter=steps, random_state=seed)
    # Stopping early is intended. A filter, unlike `catch_warnings`, is safe among threads.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module=r"sklearn\.neural_network")
    return from_sklearn(network.fit(X.astype(np.float32), y), classes)


def from_sklearn(network: MLPClassifier, classes: int) -> Network:
    """Of `classes` numbered from 0, those that training did not see get no probability."""
    hidden, seen = (np.vstack(layer).astype(np.float64) for layer in zip(network.coefs_, network.intercepts_))
    output = np.zeros((len(seen), classes))
    output[-1] = -1000.0
    output[:, network.classes_] = 0.0
    output[:, network.classes_[-seen.shape[1] :]] = seen  # with two classes there is one output, for the second
    return Network(hidden, output)
