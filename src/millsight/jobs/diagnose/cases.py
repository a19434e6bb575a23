"""The past cases as arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from millsight.methods.arrays import Flags, Floats, Ints


@dataclass
class Cases:
    """Each case has a `fault` below `faults`, a `group` that validation keeps whole, and a `pattern` of symptoms."""

    values: Floats
    categorical: Flags
    faults: int
    fault: Ints
    group: Ints
    pattern: Ints

    def __len__(self) -> int:
        return len(self.fault)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.fault, minlength=self.faults)

    @property
    def testable(self) -> Flags:
        """The cases whose fault has another, different and unrelated, to learn from."""
        several = [np.bincount(self.fault[self.firsts(key)]) > 1 for key in (self.group, self.pattern)]
        return np.logical_and(*several)[self.fault]

    def firsts(self, key: Ints) -> Ints:
        """The first case of each fault with each value of `key`."""
        return np.sort(np.unique(key * self.faults + self.fault, return_index=True)[1])

    def take(self, rows: Ints) -> Self:
        return replace(
            self, values=self.values[rows], fault=self.fault[rows], group=self.group[rows], pattern=self.pattern[rows]
        )

    def only(self, symptoms: Ints) -> Self:
        return replace(self, values=self.values[:, symptoms], categorical=self.categorical[symptoms])

    def sample(self, most: int, seed: int) -> Self:
        """About `most` cases, with the faults in proportion, except that a rare one is not thinned further."""
        if len(self) <= most:
            return self
        quota = np.maximum(self.counts * most // len(self), max(most // (4 * self.faults), 2))
        order = np.lexsort((np.random.default_rng(seed).random(len(self)), self.fault))
        place = np.arange(len(self)) - np.searchsorted(self.fault[order], self.fault[order])
        return self.take(np.sort(order[place < quota[self.fault[order]]]))
