"""One prediction from the local, the global and the linear answer, and a 90% interval that adapts."""

import math
from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats, Ints, expect_shape
from millsight.methods.compiled import kernel
from millsight.methods.lssvm.windows import AT, ROW, Lessons

MISS_RATE = 0.1
_COUNT = 4  # answers: local, global, linear, and the other view
_PREDICTION, _HALF_WIDTH = _COUNT, _COUNT + 1  # columns of `Blend.issued`, after the answers
_ERROR, _STRETCH, _OFFSET, _REVIEWED = range(4)  # `Blend.levels`
_SLOW, _FAST, _OFFSET_RATE = 0.005, 0.04, 0.2  # rates of forgetting: of the answers' records, the interval, the offset
_USUAL_GAPS = 5.0  # an answer further than this from the best one is taken to be that much in error
_TINY = 1e-9


@dataclass
class Blend:
    """Weighs the answers by their record. With `local_only`, the local one stands alone.

    The fourth answer takes the view that the kernel models do not. If they predict changes, it is a third kernel
    answer, of the level. If they predict the level, it is theirs plus their latest errors, which takes over after a
    lasting shift until their windows have turned over.

    The interval is the recent error, plus the answers' disagreement, times a stretch that grows with each miss and
    shrinks with each hit: in the long run a tenth are missed, whatever the errors are like.
    """

    local_only: bool
    step: float  # of the stretch's logarithm; small where many measurements are under way at once
    errors: Floats  # each answer's mean squared error
    gaps: Floats  # the mean distance between each two answers
    levels: Floats
    issued: Floats  # a ring, by row number

    def __post_init__(self) -> None:
        expect_shape(self.errors, _COUNT)
        expect_shape(self.gaps, _COUNT, _COUNT)
        expect_shape(self.levels, 4)
        expect_shape(self.issued, max(len(self.issued), 1), _COUNT + 2)

    @classmethod
    def empty(cls, capacity: int, under_way: float, local_only: bool) -> "Blend":
        records = np.full(_COUNT, 0.25), np.full((_COUNT, _COUNT), 0.5), np.array([0.5, 1.7, 0, 0])
        return cls(local_only, 0.1 / (1 + under_way / 10), *records, np.zeros((capacity, _COUNT + 2)))

    def shares(self) -> Floats:
        """The weight of each answer while they agree."""
        weights = np.eye(_COUNT)[0] if self.local_only else self.errors**-2.0
        return weights / weights.sum()

    def run(self, kernel_answers: Floats, linear: Floats, first: int, lessons: Lessons) -> Floats:
        """The predictions and their intervals' low and high ends, as three rows. `linear` is as `Anchored` gives it."""
        out = np.empty((3, linear.shape[1]))
        taught = lessons.places, lessons.targets, lessons.weights
        state = self.errors, self.gaps, self.levels, self.issued
        _run(kernel_answers, linear, first, *taught, self.local_only, float(self.step), *state, out)
        return out


@kernel
def _run(
    kernel_answers: Floats,
    linear: Floats,
    first: int,
    places: Ints,
    targets: Floats,
    weights: Floats,
    local_only: bool,
    step: float,
    errors: Floats,
    gaps: Floats,
    levels: Floats,
    issued: Floats,
    out: Floats,
) -> None:
    lesson = 0
    for row in range(out.shape[1]):
        while lesson < len(places) and places[lesson, AT] == row:
            past, y = issued[places[lesson, ROW] % len(issued)], targets[lesson]
            missed = abs(y - past[_PREDICTION]) > past[_HALF_WIDTH]
            levels[_STRETCH] = min(max(levels[_STRETCH] * math.exp(step * (missed - MISS_RATE)), 0.1), 20.0)
            if weights[lesson] > 0:
                _review(past, y, errors, gaps, levels)
            lesson += 1
        now = issued[(first + row) % len(issued)]
        now[0], now[1], now[2] = kernel_answers[0, row], kernel_answers[1, row], linear[0, row]
        now[3] = kernel_answers[2, row] if len(kernel_answers) > 2 else (now[0] + now[1]) / 2 + levels[_OFFSET]
        for j in range(_COUNT):
            now[j] = min(max(now[j], linear[1, row]), linear[2, row])
        prediction, disagreement = (now[0], 0.0) if local_only else _combine(now, errors, gaps)
        half = levels[_STRETCH] * (levels[_ERROR] + disagreement)
        now[_PREDICTION], now[_HALF_WIDTH] = prediction, half
        prediction += linear[3, row]
        out[0, row], out[1, row], out[2, row] = prediction, prediction - half, prediction + half


@kernel
def _combine(now: Floats, errors: Floats, gaps: Floats) -> tuple[float, float]:
    """The weighted mean of a row's answers, and how far they lie from the best one."""
    best = 0
    for j in range(_COUNT):
        if errors[j] < errors[best]:
            best = j
    total = mean = recorded = apart = 0.0
    for j in range(_COUNT):
        gap = abs(now[j] - now[best])
        weight = 1 / (errors[j] + max(gap - _USUAL_GAPS * gaps[j, best], 0.0) ** 2) ** 2
        total, mean = total + weight, mean + weight * now[j]
        recorded, apart = recorded + 1 / errors[j] ** 2, apart + gap / errors[j] ** 2
    return mean / total, apart / recorded


@kernel
def _review(past: Floats, y: float, errors: Floats, gaps: Floats, levels: Floats) -> None:
    """Learn from how a row's answers fared. An error counts for at most a few times the usual one."""
    levels[_REVIEWED] += 1
    early = 4 / (levels[_REVIEWED] + 7)  # the first records are of models that knew nothing, and must fade soon
    slow, fast = max(_SLOW, early), max(_FAST, early)
    least_now = least_usually = np.inf
    for j in range(_COUNT):
        least_now, least_usually = min(least_now, (y - past[j]) ** 2), min(least_usually, errors[j])
    damping = max(least_now / (4 * least_usually), 1.0)  # a surprise to all would level the records for long
    for j in range(_COUNT):
        errors[j] = max(errors[j] + slow * (min((y - past[j]) ** 2 / damping, 100 * errors[j]) - errors[j]), _TINY**2)
        for k in range(_COUNT):
            gaps[j, k] += slow * (abs(past[j] - past[k]) - gaps[j, k])
    usual = levels[_ERROR]
    levels[_ERROR] = max(usual + fast * (min(abs(y - past[_PREDICTION]), 6 * usual) - usual), _TINY)
    levels[_OFFSET] += _OFFSET_RATE * (y - (past[0] + past[1]) / 2 - levels[_OFFSET])
