"""The LS-SVM, solved from scratch."""

import numpy as np
from scipy.spatial.distance import cdist


def gram(A, B, kernel, gamma):
    radial, product = np.exp(-gamma * cdist(A, B, "sqeuclidean")), A @ B.T
    return {"rbf": radial, "linear": product, "mixed": radial + product / A.shape[1]}[kernel]


def lssvm(X, y, queries, kernel, gamma, C, weights=1.0):
    """Suykens' bordered system."""
    system = np.ones((len(X) + 1, len(X) + 1))
    system[0, 0] = 0
    system[1:, 1:] = gram(X, X, kernel, gamma) + np.eye(len(X)) / (C * weights)
    solution = np.linalg.solve(system, np.append(0, y))
    return solution[0] + gram(queries, X, kernel, gamma) @ solution[1:]
