"""Raw tags in, scaled and lagged inputs out."""

import math
from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats, Ints, expect_below, expect_shape
from millsight.methods.compiled import kernel

MISSING, OUTSIDE = range(2)  # rows of the flags
_STRAIGHT = 16.0  # spreads from the centre within which scaling is linear; beyond them it is logarithmic
_MARGIN = 0.25  # of the range seen so far, beyond which a value is flagged
_WIDENING = 0.05  # the most that one row widens that range, so that a spike leaves it much as it was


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
    ranges: Floats  # the least and the greatest scaled values seen
    history: Floats  # a ring of the latest scaled rows

    def __post_init__(self) -> None:
        depth, width = self.history.shape
        expect_shape(self.centres, width)
        expect_shape(self.spreads, width)
        expect_shape(self.ranges, 2, width)
        expect_shape(self.lags, len(self.lags), 2)
        expect_below(self.lags[:, 0], width)
        expect_below(self.lags[:, 1], depth)
        if depth < 2:
            raise ValueError("the history must hold the row before")

    @classmethod
    def empty(cls, centres: Floats, spreads: Floats, lags: Ints) -> "Inputs":
        ranges = np.outer([-2.0, 2.0], np.ones(len(centres)))
        return cls(centres, spreads, lags, ranges, np.zeros((lags[:, 1].max(initial=1) + 1, len(centres))))

    @property
    def width(self) -> int:
        return len(self.centres) + len(self.lags)

    def run(self, tags: Floats, first: int) -> tuple[Floats, Floats, Ints]:
        """The scaled tags alone, the same with their lags, and the flags. `first` is the number of the first row."""
        rows = len(tags)
        scaled, lagged, flags = np.empty(tags.shape), np.empty((rows, self.width)), np.zeros((2, rows), np.int64)
        _run(tags, first, self.centres, self.spreads, self.lags, self.ranges, self.history, scaled, lagged, flags)
        return scaled, lagged, flags


@kernel
def _run(
    tags: Floats,
    first: int,
    centres: Floats,
    spreads: Floats,
    lags: Ints,
    ranges: Floats,
    history: Floats,
    scaled: Floats,
    lagged: Floats,
    flags: Ints,
) -> None:
    depth, width = history.shape
    for row in range(len(tags)):
        now, before = (first + row) % depth, (first + row - 1) % depth
        for tag in range(width):
            value = (tags[row, tag] - centres[tag]) / spreads[tag]
            if not math.isfinite(value):
                value = history[before, tag]
                flags[MISSING, row] += 1
            elif abs(value) > _STRAIGHT:
                value = math.copysign(_STRAIGHT + 4 * math.log1p((abs(value) - _STRAIGHT) / 4), value)
            low, high = ranges[0, tag], ranges[1, tag]
            if max(low - value, value - high) > _MARGIN * (high - low):
                flags[OUTSIDE, row] = 1
            ranges[0, tag] = max(min(low, value), low - _WIDENING * (high - low))
            ranges[1, tag] = min(max(high, value), high + _WIDENING * (high - low))
            history[now, tag] = scaled[row, tag] = lagged[row, tag] = value
        for index in range(len(lags)):
            lagged[row, width + index] = history[max(first + row - lags[index, 1], 0) % depth, lags[index, 0]]
