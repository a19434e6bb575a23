"""Which measurement is known when. Nothing after this stage sees a value before it is due."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millsight.methods.arrays import Flags, Floats, Ints, expect_below, expect_shape
from millsight.methods.compiled import kernel

_SEEN, _DUE, _EARLIEST, _WAITING = range(4)  # `Awaited.counts`
_CLOCK, _SHIFT, _LATEST, _REPEATS, _REPEAT_SHARE = range(5)  # `Awaited.marks`
_TICK = 1e-6  # seconds since 1970 are no finer than this


class Arrivals(NamedTuple):
    """Measurements in the order of release: the place in this batch that each precedes, its own row, and its value."""

    at: Ints
    rows: Ints
    values: Floats


@dataclass
class Awaited:
    """A ring of the latest rows, each with its time and, once it has one, its measurement.

    `delay` is in the unit of the times. With `on_arrival`, a value belongs to the latest row that is due. With `held`,
    a value equal to the one before is the log repeating itself, and no measurement.
    """

    delay: float
    on_arrival: bool
    held: bool
    times: Floats
    values: Floats
    released: Flags
    counts: Ints  # rows seen; rows due; the earliest row that may have a value to release; values not yet released
    marks: Floats  # the clock; what keeps it from going back; the last value; its repeats; the share of repeats

    def __post_init__(self) -> None:
        expect_shape(self.values, len(self.times))
        expect_shape(self.released, len(self.times))
        expect_shape(self.counts, 4)
        expect_shape(self.marks, 5)
        expect_below(self.counts, min(int(self.counts[_SEEN]) + 1, 2**62))
        waiting = np.count_nonzero(~np.isnan(self.values) & ~self.released)
        if self.times.ndim != 1 or not self.seen - self.counts[_DUE] <= len(self.times) > 0:
            raise ValueError("more rows are awaited than there is room for")
        if waiting != self.counts[_WAITING]:
            raise ValueError("the count of awaited measurements is wrong")

    @classmethod
    def empty(cls, capacity: int, delay: float, on_arrival: bool = False, held: bool = False) -> "Awaited":
        ring = np.zeros(capacity), np.full(capacity, np.nan), np.zeros(capacity, bool)
        return cls(float(delay), on_arrival, held, *ring, np.zeros(4, np.int64), np.array([np.nan, 0, np.nan, 0, 0]))

    @property
    def seen(self) -> int:
        return self.counts.item(_SEEN)

    def measure(self, row: int, value: float) -> bool:
        """Join a value to its row. False if it is not finite, or the row is unseen, forgotten or already measured."""
        place = row % len(self.values)
        remembered = max(self.seen - len(self.values), 0) <= row < self.seen
        if not (remembered and math.isfinite(value) and math.isnan(self.values[place])):
            return False
        self.values[place] = value
        self.counts[_EARLIEST] = min(self.counts[_EARLIEST], row)
        self.counts[_WAITING] += 1
        return True

    def run(self, times: Floats, values: Floats) -> Arrivals:
        """Take rows, with NaN where a time or a value is absent, and release what falls due."""
        expect_shape(values, len(times))
        room = len(times) + self.counts.item(_WAITING)
        at, rows, found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
        state = self.times, self.values, self.released, self.counts, self.marks
        count = _run(times, values, float(self.delay), self.on_arrival, self.held, *state, at, rows, found)
        return Arrivals(at[:count], rows[:count], found[:count])


@kernel
def _run(
    new_times: Floats,
    new_values: Floats,
    delay: float,
    on_arrival: bool,
    held: bool,
    times: Floats,
    values: Floats,
    released: Flags,
    counts: Ints,
    marks: Floats,
    at: Ints,
    rows: Ints,
    found: Floats,
) -> int:
    capacity, count = len(times), 0
    for index in range(len(new_times)):
        row, due, value = counts[_SEEN], counts[_DUE], new_values[index]
        now = _advance(new_times[index], marks)
        while due < row and not now - times[due % capacity] < delay - _TICK:
            due += 1
        remembered = due > max(row - capacity, 0)
        if on_arrival and remembered and math.isfinite(value) and math.isnan(values[(due - 1) % capacity]):
            values[(due - 1) % capacity] = value
            counts[_EARLIEST] = min(counts[_EARLIEST], due - 1)
            counts[_WAITING] += 1
        for earlier in range(max(counts[_EARLIEST], row - capacity), due):
            place = earlier % capacity
            if not (released[place] or math.isnan(values[place])):
                released[place] = True
                counts[_WAITING] -= 1
                if not _echo(values[place], held, marks):
                    at[count], rows[count], found[count] = index, earlier, values[place]
                    count += 1
        place = row % capacity
        counts[_WAITING] -= not (released[place] or math.isnan(values[place]))  # pushed out before it was due
        measured = math.isfinite(value) and not on_arrival
        times[place], values[place], released[place] = now, value if measured else np.nan, False
        counts[_WAITING] += measured
        counts[_SEEN] = row + 1
        counts[_DUE] = counts[_EARLIEST] = max(due, row + 1 - capacity)
    return count


@kernel
def _echo(value: float, held: bool, marks: Floats) -> bool:
    """Whether a value only repeats the last: in a log that does so, or from a gauge that seldom does and has frozen."""
    same = value == marks[_LATEST]
    marks[_LATEST], marks[_REPEATS] = value, marks[_REPEATS] + 1 if same else 0.0
    marks[_REPEAT_SHARE] += (same - marks[_REPEAT_SHARE]) / 1000
    return same and (held or (marks[_REPEATS] >= 2 and marks[_REPEAT_SHARE] < 0.2))


@kernel
def _advance(time: float, marks: Floats) -> float:
    """The clock stands still for a row with no time, or one that steps back, as when summer time ends."""
    if math.isfinite(time):
        if time + marks[_SHIFT] < marks[_CLOCK]:
            marks[_SHIFT] = marks[_CLOCK] - time
        marks[_CLOCK] = time + marks[_SHIFT]
    return marks[_CLOCK]
