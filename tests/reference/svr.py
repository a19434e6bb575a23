"""Multi-output SVR by the published algorithm: a full solve on the support vectors at each step, then backtracking."""

import numpy as np


def objective(kernel, y, beta, bias, c, epsilon):
    excess = np.maximum(np.linalg.norm(y - kernel @ beta - bias, axis=1) - epsilon, 0)
    return np.trace(beta.T @ kernel @ beta) / 2 + c * (excess**2).sum()


def msvr(kernel, y, c, epsilon, steps=500):
    beta, bias = np.zeros_like(y), np.zeros(y.shape[1])
    for _ in range(steps):
        norms = np.linalg.norm(y - kernel @ beta - bias, axis=1)
        support = np.flatnonzero(norms > epsilon)
        a = 2 * c * (norms[support] - epsilon) / norms[support]
        k = kernel[np.ix_(support, support)]
        system = np.block([[k + np.diag(1 / a), np.ones((len(a), 1))], [(a @ k)[None], np.array([[a.sum()]])]])
        solution = np.linalg.solve(system, np.vstack([y[support], a @ y[support]]))
        goal = np.zeros_like(beta)
        goal[support] = solution[:-1]
        now = objective(kernel, y, beta, bias, c, epsilon)
        for length in 0.5 ** np.arange(40):
            trial = beta + length * (goal - beta), bias + length * (solution[-1] - bias)
            if objective(kernel, y, *trial, c, epsilon) < now:
                beta, bias = trial
                break
        else:
            break
    return beta, bias
