"""Chiu's subtractive clustering, as the paper states it."""

import numpy as np
from scipy.spatial.distance import cdist


def radius(points):
    return cdist(points, points).max(axis=1).min() / 2


def densities(points, reach):
    return np.exp(-cdist(points, points, "sqeuclidean") / (reach / 2) ** 2).sum(axis=1)


def centres(points, reach):
    density, distance = densities(points, reach), cdist(points, points)
    first, chosen = density.max(), []
    while True:
        best = density.argmax()
        share = density[best] / first
        if share < 0.15:
            return chosen
        if share > 0.5 or distance[best, chosen].min() / reach + share >= 1:
            chosen.append(best)
            density = density - density[best] * np.exp(-((distance[best] / (1.5 * reach / 2)) ** 2))
        else:
            density[best] = 0
