"""Raw tags in, scaled and lagged inputs out."""

import math
from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats, Ints, expect_below, expect_shape
from millsight.methods.compiled import kernel

MISSING, OUTSIDE, STALE = range(3)  # rows of the flags
_LOW, _HIGH, _WILD, _SENTINEL, _STILL, _STILL_SHARE = range(6)  # columns of `Inputs.habits`
_MARGIN = 0.25  # of the range seen so far, beyond which a value is flagged
_WIDENING = 0.05  # the most that one row widens that range, so that a spike leaves it much as it was
_ABSURD = 1000.0  # spreads from the centre; after a warm-up of one product, the next may lie hundreds away
_PATIENCE, _PATIENCE_ABSURD = 1, 100  # rows for which a wild value is taken as a gap
_STILL_ROWS = 5
_RESTLESS = 0.4  # a tag usually moves if it stands still on fewer rows than this share


def robust_scale(values: Floats) -> tuple[Floats, Floats]:
    """Each column's centre and spread, unmoved by a few wild values. Gaps are skipped.

    >>> centre, spread = robust_scale(np.array([[-1.0], [1.0]] * 50 + [[1e9]]))
    >>> float(centre[0].round(1)), float(spread[0].round(1))
    (0.0, 1.0)
    """
    centres, spreads = np.zeros(values.shape[1]), np.ones(values.shape[1])
    for index, column in enumerate(values.T):
        known = np.sort(column[np.abs(column) < 1e150])
        if len(known):
            cut = len(known) // 50 + (len(known) >= 10)
            tamed = np.clip(known, known[cut], known[-1 - cut])
            centres[index] = tamed.mean()
            spreads[index] = tamed.std() if tamed[0] < tamed[-1] else abs(tamed[0]) / 10 or 1.0
    return centres, spreads


@dataclass
class Inputs:
    """A gap takes the tag's last value. The output holds every tag, then each of `lags`."""

    centres: Floats
    spreads: Floats
    lags: Ints  # each: a tag, and how many rows back
    habits: Floats  # for each tag: its range, and how it has lately been wild or still
    history: Floats  # a ring of the latest scaled rows

    def __post_init__(self) -> None:
        depth, width = self.history.shape
        expect_shape(self.centres, width)
        expect_shape(self.spreads, width)
        expect_shape(self.habits, width, 6)
        expect_shape(self.lags, len(self.lags), 2)
        expect_below(self.lags[:, 0], width)
        expect_below(self.lags[:, 1], depth)
        if depth < 2:
            raise ValueError("the history must hold the row before")

    @classmethod
    def empty(cls, centres: Floats, spreads: Floats, lags: Ints) -> "Inputs":
        habits = np.tile([-2.0, 2.0, 0, np.nan, 0, 0], (len(centres), 1))
        return cls(centres, spreads, lags, habits, np.zeros((lags[:, 1].max(initial=1) + 1, len(centres))))

    @property
    def width(self) -> int:
        return len(self.centres) + len(self.lags)

    def run(self, tags: Floats, first: int) -> tuple[Floats, Floats, Ints]:
        """The scaled tags alone, the same with their lags, and the flags. `first` is the number of the first row."""
        rows = len(tags)
        scaled, lagged, flags = np.empty(tags.shape), np.empty((rows, self.width)), np.zeros((3, rows), np.int64)
        _run(tags, first, self.centres, self.spreads, self.lags, self.habits, self.history, scaled, lagged, flags)
        return scaled, lagged, flags


@kernel
def _run(
    tags: Floats,
    first: int,
    centres: Floats,
    spreads: Floats,
    lags: Ints,
    habits: Floats,
    history: Floats,
    scaled: Floats,
    lagged: Floats,
    flags: Ints,
) -> None:
    depth, width = history.shape
    for row in range(len(tags)):
        now, before = (first + row) % depth, (first + row - 1) % depth
        for tag in range(width):
            value, habit = (tags[row, tag] - centres[tag]) / spreads[tag], habits[tag]
            if math.isfinite(value):
                value, outside = _screen(value, history[before, tag], habit)
                flags[OUTSIDE, row] |= outside
            else:
                value = history[before, tag]
                flags[MISSING, row] += 1
            flags[STALE, row] |= _stale(value == history[before, tag], first + row, habit)
            history[now, tag] = scaled[row, tag] = lagged[row, tag] = value
        for index in range(len(lags)):
            lagged[row, width + index] = history[max(first + row - lags[index, 1], 0) % depth, lags[index, 0]]


@kernel
def _screen(value: float, last: float, habit: Floats) -> tuple[float, bool]:
    """The value to use, and whether it lies outside the range seen. A wild one is believed only once it lasts."""
    low, high, patience = habit[_LOW], habit[_HIGH], _PATIENCE_ABSURD if abs(value) > _ABSURD else _PATIENCE
    value = min(max(value, -_ABSURD), _ABSURD)
    beyond = max(low - value, value - high) / (high - low)
    habit[_WILD] = habit[_WILD] + 1 if beyond > 1 else 0.0
    if habit[_WILD] == 1:  # a tag that usually moves does not stay on one wild value unless it has failed
        habit[_SENTINEL] = value if habit[_STILL_SHARE] < _RESTLESS else np.nan
    if habit[_WILD] and (habit[_WILD] <= patience or value == habit[_SENTINEL]):
        return last, True
    habit[_LOW] = max(min(low, value), low - _WIDENING * (high - low))
    habit[_HIGH] = min(max(high, value), high + _WIDENING * (high - low))
    return value, beyond > _MARGIN


@kernel
def _stale(unchanged: bool, row: int, habit: Floats) -> bool:
    """Whether a tag that usually moves has stopped. After a few hundred rows, standing still is its habit."""
    habit[_STILL] = habit[_STILL] + 1 if unchanged else 0.0
    habit[_STILL_SHARE] += (unchanged - habit[_STILL_SHARE]) / min(row + 1, 500)
    return habit[_STILL] >= _STILL_ROWS and habit[_STILL_SHARE] < _RESTLESS
