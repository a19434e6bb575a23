"""Principal axes and slow features, from moments."""

from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats
from millsight.methods.sfa.moments import Moments

NEGLIGIBLE = 1e-10
"""A direction with less variance than this, on standardised signals, holds only rounding error."""


@dataclass
class Axes:
    """Principal axes of the standardised signals, largest variance first. `directions` act on centred raw signals.

    Constant signals have no weight in any direction.
    """

    directions: Floats
    variances: Floats

    @property
    def rank(self) -> int:
        return int((self.variances > NEGLIGIBLE).sum())

    def whitening(self, count: int) -> Floats:
        return self.directions[:, :count] / np.sqrt(self.variances[:count])


def principal_axes(moments: Moments) -> Axes:
    covariance, moving = moments.covariance, moments.moving
    spread = np.sqrt(np.diag(covariance)[moving])
    variances, vectors = np.linalg.eigh(covariance[np.ix_(moving, moving)] / np.outer(spread, spread))
    directions = np.zeros((len(moving), len(spread)))
    directions[moving] = vectors[:, ::-1] / spread[:, None]
    return Axes(directions, np.maximum(variances[::-1], 0))


def slow_features(moments: Moments, whitening: Floats) -> tuple[Floats, Floats]:
    """Weights with a column per feature, slowest first, and each feature's mean squared step.

    The signal with the largest standardised weight in a feature gets a positive one.
    """
    slowness, rotation = np.linalg.eigh(whitening.T @ moments.step_covariance @ whitening)
    weights = whitening @ rotation
    largest = (weights**2 * np.diag(moments.covariance)[:, None]).argmax(axis=0)
    return weights * np.sign(weights[largest, np.arange(len(slowness))]), np.maximum(slowness, 0)
