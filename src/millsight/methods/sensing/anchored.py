"""Features that tie each row to the latest measurement, and a linear model of the change since then.

The linear model is an LS-SVM with a linear kernel, solved in the primal, so it can remember thousands of samples. It
also judges each measurement, because it extrapolates best: one that it cannot explain is held back or weighted down.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millsight.methods.arrays import Floats, Ints, expect_shape
from millsight.methods.compiled import kernel, summing_kernel
from millsight.methods.lssvm.windows import AT, LABEL, ROW, SLOT, Lessons
from millsight.methods.sensing.awaited import Arrivals

TREND_MEMORIES = (2.0, 5.0, 20.0)  # in measurements
# `Anchored.levels`
_ERROR, _LOW, _HIGH, _LATEST, _LAST_ERROR, _OFFSET, _USUAL_MOVE, _FIRST_DOUBTED, _JUMP, _MEANS = range(10)
_ANCHOR_ROW, _DOUBTED, _LEARNED = range(3)  # `Anchored.counts`
_FORGETTING, _SMOOTHING, _GATE, _TREND_GAIN = range(4)  # `Anchored.settings`
_SLOT, _LABEL, _ANCHORED, _STALE = range(4)  # columns of `Anchored.tags`
_GATE_WIDTH = 8.0  # mean absolute errors; about six standard deviations
# Measurements doubted in a row: more if far outside all earlier ones, and most if stuck on one value outside them.
_PATIENCE, _PATIENCE_FAR, _PATIENCE_STUCK = 2, 12, 200
_UNUSUAL_MOVE = 2.5  # of the inputs from one measurement to the next, against their mean move
_STALE_WEIGHT = 0.01
_RATE = 0.02
_LEAST_ERROR = 1e-6


class Linear(NamedTuple):
    """`level_ridge` holds back the features that are levels, not changes. The last two count measurements."""

    ridge: float
    level_ridge: float
    memory: int
    smoothing: int


@dataclass
class Anchored:
    """A row's features are its inputs, their change since the anchor, the target's recent trends, and the anchor's
    value. The anchor is the latest trusted measurement with its row's inputs, smoothed over earlier ones.

    Lessons and answers are all less the offset, which is the sum of the lasting jumps of the measurement.
    """

    settings: Floats
    penalties: Floats  # the ridge of each feature, then of the bias
    factor: Floats  # Cholesky factor of the normal equations, with their right side as its last column
    coefficients: Floats
    anchor: Floats  # inputs, then the measurement
    previous: Floats  # the inputs of the latest measured row
    levels: Floats
    counts: Ints
    features: Floats  # a ring, by row number
    tags: Ints  # for the same rows: cluster slot and label, whether there was an anchor, whether an input was stale

    def __post_init__(self) -> None:
        capacity, width = self.features.shape
        expect_shape(self.anchor, (width - 1 - len(TREND_MEMORIES)) // 2 + 1)
        expect_shape(self.features, max(capacity, 1), feature_count(len(self.anchor) - 1))
        expect_shape(self.previous, len(self.anchor) - 1)
        expect_shape(self.settings, 4)
        expect_shape(self.penalties, width + 1)
        expect_shape(self.coefficients, width + 1)
        expect_shape(self.factor, width + 1, width + 2)
        expect_shape(self.levels, _MEANS + len(TREND_MEMORIES))
        expect_shape(self.counts, 3)
        expect_shape(self.tags, capacity, 4)

    @classmethod
    def empty(cls, inputs: int, capacity: int, linear: Linear, trend_gain: float, robust: bool) -> "Anchored":
        """Unless `robust`, every measurement is trusted."""
        width = feature_count(inputs)
        penalties = np.full(width + 1, float(linear.ridge))
        penalties[:inputs] = penalties[-2:] = linear.level_ridge
        levels = np.zeros(_MEANS + len(TREND_MEMORIES))
        levels[[_ERROR, _LOW, _HIGH]] = 1.0, -1.5, 1.5
        return cls(
            np.array([1 - 1 / linear.memory, 1 / linear.smoothing, _GATE_WIDTH if robust else np.inf, trend_gain]),
            penalties,
            np.eye(width + 1, width + 2) * np.sqrt(penalties)[:, None],
            np.zeros(width + 1),
            np.zeros(inputs + 1),
            np.zeros(inputs),
            levels,
            np.array([-1, 0, 0]),
            np.zeros((capacity, width)),
            np.zeros((capacity, 4), np.int64),
        )

    def run(
        self, inputs: Floats, stale: Ints, regimes: Ints, first: int, arrivals: Arrivals
    ) -> tuple[Floats, Floats, Lessons]:
        """The features; as four rows, the linear answers, the bounds of a sane one and the offset; the lessons."""
        rows, count, width = len(inputs), len(arrivals.at), self.features.shape[1]
        features, answers = np.empty((rows, width)), np.empty((4, rows))
        lessons = Lessons(np.empty((count, 4), np.int64), np.empty((count, width)), np.empty(count), np.empty(count))
        model = self.settings, self.penalties, self.factor, self.coefficients
        state = *model, self.anchor, self.previous, self.levels, self.counts, self.features, self.tags
        arguments = *arrivals, *state, features, answers, *lessons
        _run(inputs, stale, regimes, first, *arguments)
        return features, answers, lessons

    @property
    def offset(self) -> float:
        return float(self.levels[_OFFSET])

    def answer(self, features: Floats) -> Floats:
        """The linear answers, with no learning."""
        return np.einsum("ij,j->i", features, self.coefficients[:-1]) + self.coefficients[-1] + features[:, -1]


def feature_count(inputs: int) -> int:
    return 2 * inputs + len(TREND_MEMORIES) + 1


@kernel
def _run(
    inputs: Floats,
    stale: Ints,
    regimes: Ints,
    first: int,
    at: Ints,
    rows: Ints,
    values: Floats,
    settings: Floats,
    penalties: Floats,
    factor: Floats,
    coefficients: Floats,
    anchor: Floats,
    previous: Floats,
    levels: Floats,
    counts: Ints,
    ring: Floats,
    tags: Ints,
    features: Floats,
    answers: Floats,
    places: Ints,
    lessons: Floats,
    targets: Floats,
    weights: Floats,
) -> None:
    capacity, width = ring.shape
    lesson = 0
    for row in range(len(inputs)):
        while lesson < len(at) and at[lesson] == row:
            place, newest = rows[lesson] % capacity, rows[lesson] > counts[_ANCHOR_ROW]
            x, y, gate = ring[place], values[lesson] - levels[_OFFSET], settings[_GATE] * levels[_ERROR]
            expected, weight = _answer(x, coefficients), 0.0
            doubted = _doubt(x, y, y - expected, gate, previous, levels, counts) if newest else abs(y - expected) > gate
            if not doubted:
                y = values[lesson] - levels[_OFFSET]
                weight = _weigh(y - expected, gate, tags[place, _STALE] == 1, levels, counts)
                if tags[place, _ANCHORED]:
                    _learn(x, y, weight, counts[_LEARNED], settings[_FORGETTING], penalties, factor, coefficients)
                    counts[_LEARNED] += 1
                if newest:
                    _move_anchor(x, y, counts[_ANCHOR_ROW] < 0, settings[_SMOOTHING], anchor, levels)
                    counts[_ANCHOR_ROW], levels[_LAST_ERROR] = rows[lesson], y - expected
            targets[lesson], weights[lesson] = y, weight
            places[lesson, AT], places[lesson, ROW] = row, rows[lesson]
            places[lesson, SLOT], places[lesson, LABEL] = tags[place, _SLOT], tags[place, _LABEL]
            for j in range(width):
                lessons[lesson, j] = x[j]
            lesson += 1
        place = (first + row) % capacity
        _describe(inputs[row], settings[_TREND_GAIN], anchor, levels, ring[place])
        tags[place, _SLOT], tags[place, _LABEL] = regimes[0, row], regimes[1, row]
        tags[place, _ANCHORED], tags[place, _STALE] = counts[_ANCHOR_ROW] >= 0, stale[row]
        for j in range(width):
            features[row, j] = ring[place, j]
        span = levels[_HIGH] - levels[_LOW]
        answers[0, row], answers[3, row] = _answer(ring[place], coefficients), levels[_OFFSET]
        answers[1, row], answers[2, row] = levels[_LOW] - span, levels[_HIGH] + span


@kernel
def _describe(inputs: Floats, trend_gain: float, anchor: Floats, levels: Floats, features: Floats) -> None:
    count = len(anchor) - 1
    for j in range(count):
        features[j], features[count + j] = inputs[j], inputs[j] - anchor[j]
    for j in range(len(TREND_MEMORIES)):
        features[2 * count + j] = trend_gain * (levels[_LATEST] - levels[_MEANS + j]) / TREND_MEMORIES[j] ** 0.5
    features[-1] = anchor[-1]


@kernel
def _doubt(x: Floats, y: float, error: float, gate: float, previous: Floats, levels: Floats, counts: Ints) -> bool:
    """Whether to hold back a new measurement that neither the model nor the one before bears out.

    If the jump lasts, and the inputs made no unusual move with it, it goes into the offset: the gauge was recalibrated
    or the rolls were changed, and what the models have learned still holds.
    """
    move = 0.0
    for j in range(len(previous)):
        move += (x[j] - previous[j]) ** 2
        previous[j] = x[j]
    foreseen = abs(y - error - levels[_LATEST])  # a model that called a large step may miss part of it
    if abs(error) <= max(gate, foreseen / 2) or abs(y - levels[_LATEST]) <= gate:
        counts[_DOUBTED] = 0
        levels[_USUAL_MOVE] += _RATE * (math.sqrt(move) - levels[_USUAL_MOVE])
        return False
    if counts[_DOUBTED] == 0:
        levels[_FIRST_DOUBTED] = y
        levels[_JUMP] = error - levels[_LAST_ERROR] if math.sqrt(move) <= _UNUSUAL_MOVE * levels[_USUAL_MOVE] else 0.0
    beyond = max(levels[_LOW] - y, y - levels[_HIGH]) / (levels[_HIGH] - levels[_LOW])
    stuck = beyond > 0 and y == levels[_FIRST_DOUBTED]
    counts[_DOUBTED] += 1
    if counts[_DOUBTED] <= (_PATIENCE_STUCK if stuck else _PATIENCE_FAR if beyond > 3 else _PATIENCE):
        return True
    if abs(error - levels[_JUMP]) < abs(error) / 2:
        levels[_OFFSET] += levels[_JUMP]
    counts[_DOUBTED] = 0
    return False


@kernel
def _weigh(error: float, gate: float, stale: bool, levels: Floats, counts: Ints) -> float:
    """A large error counts for little, and so does a row with a stale input, which would teach a false relation."""
    if not stale:
        rate = max(_RATE, 1 / (counts[_LEARNED] + 3))
        levels[_ERROR] = max(levels[_ERROR] + rate * (min(abs(error), gate / 2) - levels[_ERROR]), _LEAST_ERROR)
    return (_STALE_WEIGHT if stale else 1.0) * (1.0 if abs(error) <= gate else (gate / error) ** 2)


@kernel
def _move_anchor(x: Floats, y: float, first: bool, smoothing: float, anchor: Floats, levels: Floats) -> None:
    for j in range(len(anchor)):
        anchor[j] += (1.0 if first else smoothing) * ((x[j] if j < len(anchor) - 1 else y) - anchor[j])
    for j in range(len(TREND_MEMORIES)):
        levels[_MEANS + j] += (y - levels[_MEANS + j]) / (1.0 if first else TREND_MEMORIES[j])
    levels[_LOW], levels[_HIGH], levels[_LATEST] = min(levels[_LOW], y), max(levels[_HIGH], y), y


@summing_kernel
def _answer(x: Floats, coefficients: Floats) -> float:
    total = x[-1] + coefficients[-1]
    for j in range(len(x)):
        total += coefficients[j] * x[j]
    return total


@summing_kernel
def _learn(
    x: Floats,
    y: float,
    weight: float,
    step: int,
    forgetting: float,
    penalties: Floats,
    factor: Floats,
    coefficients: Floats,
) -> None:
    """Forgetting fades the ridge too, and a frozen input would then wind up. So each step restores one feature's."""
    size, root = len(factor), math.sqrt(weight)
    sample = np.zeros(size + 1)
    for j in range(size - 1):
        sample[j] = root * x[j]
    sample[size - 1], sample[size] = root, root * (y - x[-1])
    _rotate_in(sample, math.sqrt(forgetting), factor)
    sample[:] = 0.0
    sample[step % size] = math.sqrt(penalties[step % size] * (1 - math.exp(size * math.log(forgetting))))
    _rotate_in(sample, 1.0, factor)
    for i in range(size - 1, -1, -1):
        row, known, total = factor[i, i + 1 :], coefficients[i + 1 :], 0.0
        for j in range(len(known)):
            total += row[j] * known[j]
        coefficients[i] = (factor[i, size] - total) / factor[i, i]


@summing_kernel
def _rotate_in(sample: Floats, fade: float, factor: Floats) -> None:
    for i in range(len(factor)):
        if sample[i] == 0 and fade == 1:
            continue
        row, rest = factor[i, i:], sample[i:]
        shrink = 1 / math.sqrt((fade * row[0]) ** 2 + rest[0] ** 2)
        cos, sin = fade * row[0] * shrink, rest[0] * shrink
        for j in range(len(row)):
            row[j], rest[j] = cos * fade * row[j] + sin * rest[j], cos * rest[j] - sin * fade * row[j]
