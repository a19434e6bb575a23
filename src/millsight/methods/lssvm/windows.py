"""LS-SVMs over sliding windows, kept as Cholesky factors.

With A = K + I/C = RᵀR, the LS-SVM with bias is b = 1ᵀA⁻¹y / 1ᵀA⁻¹1 and α = A⁻¹(y - b). A new sample adds a column to R,
and the oldest is rotated out. Rounding errors leave with the column that they belong to, so none builds up.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millsight.methods.arrays import Floats, Ints, expect_below, expect_shape
from millsight.methods.compiled import inlined, kernel, summing_kernel
from millsight.methods.exponential import decay
from millsight.methods.writable import Writable

AT, ROW, SLOT, LABEL = range(4)  # columns of `Lessons.places`
_ONES, _TARGETS, _ALPHA, _SCRATCH = range(4)  # rows of `Windows.solved`: R⁻ᵀ1, R⁻ᵀy, then α with b after it
_COUNT, _OWNER, _OFFERED = range(3)  # columns of `Windows.tallies`
_LINEAR, _RADIAL, _GAMMA, _RIDGE = range(4)
_GROWN = 20  # samples at which a cluster stops borrowing from the global model
_LEAST_RIDGE = 1e-12  # as a share of k(x, x): below it, rounding would make A indefinite


class Lessons(NamedTuple):
    """Samples to learn, in order. Each is learned just before query `AT`, by the cluster in `SLOT` with `LABEL`."""

    places: Ints
    features: Floats
    targets: Floats
    weights: Floats


@dataclass
class Windows(Writable):
    """A window for each cluster slot, and a last one, the global model, that is offered every sample.

    The kernel is ``linear * x·x' + radial * exp(-gamma * |x - x'|²)``. Once full, the global window
    takes one sample in `thinning`, and so remembers further back.
    """

    settings: Floats  # linear, radial, gamma, 1/C
    thinning: int
    samples: Floats  # window by feature by sample, oldest first
    factors: Floats
    solved: Floats
    tallies: Ints

    def __post_init__(self) -> None:
        count, _, budget = self.samples.shape
        expect_shape(self.settings, 4)
        expect_shape(self.factors, count, budget, budget)
        expect_shape(self.solved, count, 4, budget + 1)
        expect_shape(self.tallies, count, 3)
        expect_below(self.tallies[:, _COUNT], budget + 1)
        if min(count, budget, self.thinning) < 1:
            raise ValueError("there must be a window, and its budget and thinning must be at least 1")

    @classmethod
    def empty(
        cls, slots: int, width: int, budget: int, kind: str, gamma: float, C: float, thinning: int = 1
    ) -> "Windows":
        """`kind` is "rbf", "linear", or "mixed": the RBF kernel plus the mean product of the features."""
        parts = {"rbf": (0.0, 1.0), "linear": (1.0, 0.0), "mixed": (1 / width, 1.0)}[kind]
        count = slots + 1
        arrays = np.zeros((count, width, budget)), np.zeros((count, budget, budget)), np.zeros((count, 4, budget + 1))
        return cls(np.array([*parts, gamma, 1 / C]), thinning, *arrays, np.zeros((count, 3), np.int64))

    def replay(self, queries: Floats, regimes: Ints, lessons: Lessons) -> Floats:
        """Answer each query, learning each lesson in its place. The two rows are the local and the global answers."""
        answers = np.empty((2, len(queries)))
        state = self.settings, self.samples, self.factors, self.solved, self.tallies
        places, features, targets, weights = lessons
        _replay(queries, regimes, places, features, targets, weights, self.thinning, *state, answers)
        return answers

    def answer(self, queries: Floats, window: int = -1) -> Floats:
        """One window's answers, by default the global one's."""
        return _answer_all(queries, window % len(self.tallies), self.settings, self.samples, self.solved, self.tallies)

    def taught_slots(self) -> list[int]:
        """The slots whose window holds a sample."""
        return np.flatnonzero(self.tallies[:-1, _COUNT]).tolist()

    def answer_one(self, x: Floats, slot: int = -1, label: int = 0) -> float:
        """The answer of the cluster in `slot`, or of the global model."""
        return _answer_local(x, slot, label, np.nan, self.settings, self.samples, self.solved, self.tallies)

    def learn_one(self, x: Floats, y: float, slot: int = -1, label: int = 0) -> None:
        state = self.settings, self.samples, self.factors, self.solved, self.tallies
        _learn(x, y, 1.0, slot, label, self.thinning, *state)


@kernel
def _replay(
    queries: Floats,
    regimes: Ints,
    places: Ints,
    features: Floats,
    targets: Floats,
    weights: Floats,
    thinning: int,
    settings: Floats,
    samples: Floats,
    factors: Floats,
    solved: Floats,
    tallies: Ints,
    answers: Floats,
) -> None:
    lesson = 0
    for row in range(len(queries) + 1):
        while lesson < len(places) and places[lesson, AT] <= row:
            x, y, slot, label = features[lesson], targets[lesson], places[lesson, SLOT], places[lesson, LABEL]
            _learn(x, y, weights[lesson], slot, label, thinning, settings, samples, factors, solved, tallies)
            lesson += 1
        if row < len(queries):
            x, slot, label = queries[row], regimes[0, row], regimes[1, row]
            answers[1, row] = _answer(x, len(tallies) - 1, settings, samples, solved, tallies)
            answers[0, row] = _answer_local(x, slot, label, answers[1, row], settings, samples, solved, tallies)


@kernel
def _answer_all(
    queries: Floats, window: int, settings: Floats, samples: Floats, solved: Floats, tallies: Ints
) -> Floats:
    answers = np.empty(len(queries))
    for row in range(len(queries)):
        answers[row] = _answer(queries[row], window, settings, samples, solved, tallies)
    return answers


@kernel
def _answer_local(
    x: Floats, slot: int, label: int, overall: float, settings: Floats, samples: Floats, solved: Floats, tallies: Ints
) -> float:
    """A cluster's answer. A young one borrows from the global answer, `overall`, which is NaN if not yet worked out."""
    last = len(tallies) - 1
    count = tallies[slot, _COUNT] if 0 <= slot < last and tallies[slot, _OWNER] == label else 0
    share = count / min(_GROWN, samples.shape[2])
    own = _answer(x, slot, settings, samples, solved, tallies) if count else 0.0
    if share >= 1:
        return own
    if math.isnan(overall):
        overall = _answer(x, last, settings, samples, solved, tallies)
    return overall + share * (own - overall)


@summing_kernel
def _answer(x: Floats, window: int, settings: Floats, samples: Floats, solved: Floats, tallies: Ints) -> float:
    near, alpha = _similarities(x, samples[window], tallies[window, _COUNT], settings), solved[window, _ALPHA]
    total = alpha[-1]
    for j in range(len(near)):
        total += alpha[j] * near[j]
    return total


@summing_kernel
def _similarities(x: Floats, samples: Floats, count: int, settings: Floats) -> Floats:
    """The kernel between `x` and each of a window's samples."""
    if len(x) != len(samples):
        raise ValueError("the sample and the model differ in their number of features")
    near, gamma, radial = np.zeros(count), settings[_GAMMA], settings[_RADIAL]
    if radial:
        for axis in range(len(samples)):
            values, own = samples[axis], x[axis]
            for j in range(count):
                near[j] += (values[j] - own) ** 2
        for j in range(count):
            near[j] = radial * decay(gamma * near[j])
    if settings[_LINEAR]:
        for axis in range(len(samples)):
            values, own = samples[axis], settings[_LINEAR] * x[axis]
            for j in range(count):
                near[j] += values[j] * own
    return near


@kernel
def _learn(
    x: Floats,
    y: float,
    weight: float,
    slot: int,
    label: int,
    thinning: int,
    settings: Floats,
    samples: Floats,
    factors: Floats,
    solved: Floats,
    tallies: Ints,
) -> None:
    last, width, budget = len(tallies) - 1, samples.shape[1], samples.shape[2]
    squared = 0.0
    for axis in range(len(x)):
        squared += x[axis] ** 2
    if not (weight > 0 and math.isfinite(squared + y)):
        return
    own = settings[_LINEAR] * squared + settings[_RADIAL]
    ridge = max(settings[_RIDGE] / weight, _LEAST_RIDGE * own)
    local = 0 <= slot < last and tallies[slot, _OWNER] <= label  # a late sample may belong to a retired cluster
    if local and tallies[slot, _OWNER] < label:
        tallies[slot, _COUNT], tallies[slot, _OWNER] = 0, label
    tallies[last, _OFFERED] += 1
    overall = tallies[last, _COUNT] < budget or tallies[last, _OFFERED] % thinning == 0
    for window, wanted in ((slot, local), (last, overall)):
        if wanted:
            count = tallies[window, _COUNT]
            near = _similarities(x, samples[window], count, settings)
            place = _add(near, own, ridge, y, factors[window], solved[window])
            for axis in range(width):
                values = samples[window, axis]
                for j in range(place if count == budget else 0):
                    values[j] = values[j + 1]
                values[place] = x[axis]
            tallies[window, _COUNT] = place + 1
            _solve(place + 1, factors[window], solved[window])


@summing_kernel
def _add(near: Floats, own: float, ridge: float, y: float, factor: Floats, solved: Floats) -> int:
    """Append the column R⁻ᵀk, and return its place.

    If the factor is full, the same pass rotates its first row into the others, and moves them one place up.
    """
    ones, targets, leaving = solved[_ONES], solved[_TARGETS], solved[_SCRATCH]
    full = int(len(near) == len(factor))
    count, near, one = len(near) - full, near[full:], 1.0
    leaving_one, leaving_target = ones[0], targets[0]
    for j in range(count * full):
        leaving[j] = factor[0, j + 1]
    for i in range(count):
        row, rest = factor[i, i + 1 :], near[i + 1 :]
        if full:
            length = math.sqrt(factor[i + 1, i + 1] ** 2 + leaving[i] ** 2)
            cos, sin, entry = factor[i + 1, i + 1] * (1 / length), leaving[i] * (1 / length), near[i] * (1 / length)
            factor[i, i], below, left = length, factor[i + 1, i + 2 :], leaving[i + 1 :]
            for j in range(len(rest)):
                value, left[j] = _rotated(below[j], left[j], cos, sin)
                row[j], rest[j] = value, rest[j] - entry * value
            ones[i], leaving_one = _rotated(ones[i + 1], leaving_one, cos, sin)
            targets[i], leaving_target = _rotated(targets[i + 1], leaving_target, cos, sin)
        else:
            entry = near[i] * (1 / factor[i, i])
            for j in range(len(rest)):
                rest[j] -= entry * row[j]
        factor[i, count] = entry
        own -= entry * entry
        one -= entry * ones[i]
        y -= entry * targets[i]
    pivot = math.sqrt(max(own, 0.0) + ridge)
    factor[count, count], ones[count], targets[count] = pivot, one / pivot, y / pivot
    return count


@inlined
def _rotated(staying: float, leaving: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * staying + sin * leaving, cos * leaving - sin * staying


@summing_kernel
def _solve(count: int, factor: Floats, solved: Floats) -> None:
    ones, targets, alpha = solved[_ONES], solved[_TARGETS], solved[_ALPHA]
    above = below = 0.0
    for i in range(count):
        above += ones[i] * targets[i]
        below += ones[i] * ones[i]
    alpha[-1] = bias = above / below
    for stop in range(count, 0, -4):
        (a, b, c, d), known = _four_rows(factor, stop), alpha[stop:count]
        of_a = of_b = of_c = of_d = 0.0
        for j in range(len(known)):
            of_a += a[j] * known[j]
            of_b += b[j] * known[j]
            of_c += c[j] * known[j]
            of_d += d[j] * known[j]
        for i in range(stop - 1, max(stop - 5, -1), -1):
            total = (of_a, of_b, of_c, of_d)[stop - 1 - i]
            for j in range(i + 1, stop):
                total += factor[i, j] * alpha[j]
            alpha[i] = (targets[i] - bias * ones[i] - total) * (1 / factor[i, i])


@inlined
def _four_rows(factor: Floats, stop: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The rows above `stop`, nearest first, from that column on. At the top of the factor, the first row repeats."""
    second, third, fourth = max(stop - 2, 0), max(stop - 3, 0), max(stop - 4, 0)
    return factor[stop - 1, stop:], factor[second, stop:], factor[third, stop:], factor[fourth, stop:]
