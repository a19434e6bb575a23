"""Conformal intervals, and the chance of passing a limit, from errors on rows that were held out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from millsight.jobs.predict.design import TargetScale
from millsight.methods.arrays import Floats, Ints, expect_shape

LEVEL = 0.9
_PRIOR_ROWS = 30  # a grade's own spread counts for half at this many rows
_QUANTILES = 2000


@dataclass
class Intervals:
    """Errors are on the model's scale, divided by their grade's `spread`. Its last row serves unknown grades (-1)."""

    scale: TargetScale
    spread: Floats
    radius: Floats
    errors: list[Floats]

    def __post_init__(self) -> None:
        expect_shape(self.spread, max(len(self.spread), 1), len(self.errors))
        for vector in (self.radius, self.scale.centre):
            expect_shape(vector, len(self.errors))

    @classmethod
    def fit(cls, scale: TargetScale, measured: Floats, predicted: Floats, grades: Ints, grade_count: int) -> Self:
        spread, radius, errors = np.ones((grade_count + 1, measured.shape[1])), [], []
        for k, column in enumerate((scale.forward(measured) - scale.forward(predicted)).T):
            error, grade = column[~np.isnan(column)], grades[~np.isnan(column)] % (grade_count + 1)
            size = np.abs(error) / (np.abs(error).sum() / max(len(error), 1) or 1)
            total, count = (np.bincount(grade, weights, grade_count + 1) for weights in (size, None))
            spread[:, k] = (total + _PRIOR_ROWS) / (count + _PRIOR_ROWS)
            spread[count == 0, k] = spread[:, k].max()
            # Each row is judged by the spread of the other rows of its grade, as a new row will be.
            error = error / ((total[grade] - size + _PRIOR_ROWS) / (count[grade] - 1 + _PRIOR_ROWS))
            rank = min(int(np.ceil((len(error) + 1) * LEVEL)), len(error))
            radius.append(np.sort(np.abs(error))[rank - 1] if len(error) else np.nan)
            errors.append(
                np.sort(error) if len(error) <= _QUANTILES else np.quantile(error, np.linspace(0, 1, _QUANTILES))
            )
        return cls(scale, spread, np.array(radius), errors)

    def around(self, predicted: Floats, grades: Ints) -> tuple[Floats, Floats]:
        centre, reach = self.scale.forward(predicted), self.radius * self.spread[grades]
        return self.scale.back(centre - reach), self.scale.back(centre + reach)

    def chance_below(self, limits: Floats, predicted: Floats, grades: Ints) -> Floats:
        """The chance that the measurement falls below each limit: never quite 0 or 1, and NaN for no limit."""
        needed = (self.scale.forward(limits) - self.scale.forward(predicted)) / self.spread[grades]
        chances = [(np.searchsorted(errors, at) + 0.5) / (len(errors) + 1) for errors, at in zip(self.errors, needed.T)]
        return np.where(np.isnan(limits), np.nan, np.column_stack(chances))
