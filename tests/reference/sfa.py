"""Slow features as a generalised eigenproblem."""

import numpy as np
from scipy.linalg import eigh


def slow_features(*records):
    steps = np.vstack([np.diff(record, axis=0) for record in records])
    X = np.vstack(records)
    slowness, weights = eigh(steps.T @ steps / len(steps), np.cov(X.T))
    return (X - X.mean(axis=0)) @ weights, slowness
