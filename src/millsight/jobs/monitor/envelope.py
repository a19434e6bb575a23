"""A stream of any length, cut down to what a chart can draw without losing a peak."""

import numpy as np

from millsight.methods.arrays import Floats

MOST_POINTS = 3000


class Envelope:
    """The largest value of each column over stretches of `size` rows. Each is placed at its first row and time.

    >>> envelope = Envelope(1)
    >>> envelope.add(np.arange(9000.0)[:, None], np.zeros(9000))
    >>> envelope.size, envelope.peaks[:2].tolist()
    (4, [[3.0], [7.0]])
    """

    def __init__(self, columns: int) -> None:
        self.size, self.count = 1, 0
        self.rows, self.seconds, self.peaks = np.empty(0, np.int64), np.empty(0), np.empty((0, columns))

    def add(self, values: Floats, seconds: Floats) -> None:
        rows = np.r_[self.rows, self.count : self.count + len(values)]
        self.count += len(values)
        while self.count > MOST_POINTS * self.size:
            self.size *= 2
        firsts = np.flatnonzero(rows % self.size == 0)
        self.rows, self.seconds = rows[firsts], np.r_[self.seconds, seconds][firsts]
        self.peaks = np.fmax.reduceat(np.vstack([self.peaks, values]), firsts)
