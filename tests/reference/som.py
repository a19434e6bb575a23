"""The batch self-organising map, with every distance and weight written out."""

import numpy as np


def nearest(X, units):
    return np.array([np.argmin(((units - x) ** 2).sum(axis=1)) for x in X])


def epoch(X, units, shape, radius):
    places = np.array([(row, column) for row in range(shape[0]) for column in range(shape[1])])
    winners = places[nearest(X, units)]
    pulls = [np.exp(-((winners - place) ** 2).sum(axis=1) / (2 * radius**2)) for place in places]
    return np.array([np.average(X, axis=0, weights=pull) for pull in pulls])
