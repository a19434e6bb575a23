"""The linear part of a monitor: every statistic is a sum of squared features, of a row or of its step."""

from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Flags, Floats, Ints, expect_below, expect_shape
from millsight.methods.monitoring import kernels


@dataclass
class Features:
    """`weights` has a column per feature, and `groups` gives the statistic that each one adds to."""

    weights: Floats
    groups: Ints

    def metric(self, scales: Floats) -> Floats:
        """The matrix M for which x' M x is the sum of the statistics, each times its scale."""
        return (self.weights * scales[self.groups]) @ self.weights.T


@dataclass
class Projection:
    """`mean` spans the tags, then their lags. With `exact`, the last statistic covers relations that never varied."""

    names: list[str]
    mean: Floats
    levels: Features
    steps: Features
    exact: bool

    def __post_init__(self) -> None:
        if self.mean.ndim != 1 or not len(self.mean) or not self.names:
            raise ValueError("a projection needs tags and statistics")
        for features in (self.levels, self.steps):
            expect_shape(features.groups, features.groups.size)
            expect_shape(features.weights, len(self.mean), len(features.groups))
            expect_below(features.groups, len(self.names))

    @property
    def sizes(self) -> Ints:
        """Features in each statistic."""
        return np.bincount(np.r_[self.levels.groups, self.steps.groups], minlength=len(self.names))

    def deviations(self, rows: Floats, breaks: Flags, previous: Floats) -> tuple[Floats, Floats, int]:
        """Centred rows, their steps, and the count of unknown steps. `previous` moves on to the last row."""
        shape = len(rows), len(self.mean)
        levels, steps = np.empty(shape), np.empty(shape)
        return levels, steps, kernels.deviations(rows, breaks, self.mean, previous, levels, steps)

    def statistics(self, levels: Floats, steps: Floats) -> Floats:
        """Unsmoothed, with a column for each of `names`."""
        found = np.zeros((len(levels), len(self.names)))
        kernels.add_squares(levels, self.levels.weights, self.levels.groups, found)
        kernels.add_squares(steps, self.steps.weights, self.steps.groups, found)
        return found
