"""Subtractive clustering of a stream, with a bounded number of centres and no re-clustering."""

import math
from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats, Ints, expect_below, expect_shape
from millsight.methods.clustering.batch import PAPER_RULE, Rule, choose_centres, densities, paper_radius
from millsight.methods.compiled import kernel, summing_kernel
from millsight.methods.writable import Writable

VACANT = -1
MOST_CLUSTERED = 4000  # rows to start from: the cost grows with the square of their number
_STRAYS = 32  # far samples remembered, among which a new centre may arise
_FOUNDING_DENSITY = 3.0  # so that neither one wild sample nor two found a cluster
_DENSITY, _MASS, _MEAN = range(3)  # columns of `Centres.records`


@dataclass
class Centres(Writable):
    """A fixed number of slots, each vacant or holding a cluster.

    A slot is reused when its cluster is retired or merged. A label never is: labels count the clusters ever founded.
    """

    radius: float
    forgetting: float
    points: Floats  # slot by input
    records: Floats  # for each slot: the density at its centre, then the weight and the mean of its samples
    labels: Ints
    strays: Floats  # each: its weight, then its inputs
    founded: Ints  # one number

    def __post_init__(self) -> None:
        slots, width = self.points.shape
        expect_shape(self.records, slots, _MEAN + width)
        expect_shape(self.labels, slots)
        expect_shape(self.strays, _STRAYS, 1 + width)
        expect_shape(self.founded, 1)
        expect_below(self.labels, self.founded[0], VACANT)
        if not (self.radius > 0 and (self.labels != VACANT).any()):
            raise ValueError("clusters need a positive radius and at least one centre")

    @classmethod
    def of(
        cls,
        points: Floats,
        radius: float | None,
        slots: int,
        forgetting: float = 0.999,
        rule: Rule = PAPER_RULE,
        n_jobs: int | None = None,
    ) -> "Centres":
        """Cluster a batch, by the paper's radius unless one is given."""
        radius = float(radius or paper_radius(points) or 1.0)
        density = densities(points, radius, n_jobs)
        chosen = choose_centres(points, density, radius, slots, rule)
        count, width = len(chosen), points.shape[1]
        places, records, labels = np.zeros((slots, width)), np.zeros((slots, _MEAN + width)), np.full(slots, VACANT)
        places[:count], labels[:count] = points[chosen], np.arange(count)
        centres = cls(
            radius, float(forgetting), places, records, labels, np.zeros((_STRAYS, 1 + width)), np.array([count])
        )
        remembered = np.mean(forgetting ** np.arange(len(points)))
        records[:count, _DENSITY] = remembered * density[chosen]
        records[:count, _MASS] = remembered * np.bincount(centres.assign(points)[0], minlength=count)
        records[:count, _MEAN:] = points[chosen]
        return centres

    def assign(self, samples: Floats, learn: bool = False) -> Ints:
        """The slot and the label of each sample's nearest centre, as two rows. With `learn`, it is then learned."""
        found = np.empty((2, len(samples)), np.int64)
        state = self.points, self.records, self.labels, self.strays, self.founded
        _assign_all(samples, learn, self.radius, self.forgetting, *state, found)
        return found

    def assign_one(self, x: Floats, learn: bool) -> tuple[int, int]:
        state = self.points, self.records, self.labels, self.strays, self.founded
        return _assign(x, learn, self.radius, self.forgetting, *state)


@kernel
def _assign_all(
    samples: Floats,
    learn: bool,
    radius: float,
    forgetting: float,
    points: Floats,
    records: Floats,
    labels: Ints,
    strays: Floats,
    founded: Ints,
    found: Ints,
) -> None:
    for row in range(len(samples)):
        slot, label = _assign(samples[row], learn, radius, forgetting, points, records, labels, strays, founded)
        found[0, row], found[1, row] = slot, label


@kernel
def _assign(
    x: Floats,
    learn: bool,
    radius: float,
    forgetting: float,
    points: Floats,
    records: Floats,
    labels: Ints,
    strays: Floats,
    founded: Ints,
) -> tuple[int, int]:
    if len(x) != points.shape[1]:
        raise ValueError("the sample and the centres differ in their number of features")
    reach = radius * radius
    slot, distance = _nearest(x, points, labels, len(labels))
    label = labels[slot]
    if learn and math.isfinite(distance):
        _age(x, reach, forgetting, points, records, strays)
        if distance <= reach:
            _absorb(x, slot, reach, points, records, labels)
        else:
            density = _stray(x, reach, strays)
            if density >= _FOUNDING_DENSITY:
                labels[_found(x, density, points, records, labels)] = founded[0]
                founded[0] += 1
    return slot, label


@summing_kernel
def _distance(a: Floats, b: Floats) -> float:
    total = 0.0
    for axis in range(len(a)):
        total += (a[axis] - b[axis]) ** 2
    return total


@kernel
def _nearest(x: Floats, points: Floats, labels: Ints, other_than: int) -> tuple[int, float]:
    best, least = VACANT, np.inf
    for slot in range(len(labels)):
        if labels[slot] != VACANT and slot != other_than:
            distance = _distance(x, points[slot])
            if best == VACANT or distance < least:
                best, least = slot, distance
    return best, least


@kernel
def _age(x: Floats, reach: float, forgetting: float, points: Floats, records: Floats, strays: Floats) -> None:
    """Fade the past, and add the sample's part to the density at every centre."""
    for slot in range(len(points)):
        nearness = math.exp(-4 * _distance(x, points[slot]) / reach)
        records[slot, _DENSITY] = forgetting * records[slot, _DENSITY] + nearness
        records[slot, _MASS] *= forgetting
    for stray in range(len(strays)):
        strays[stray, 0] = forgetting * strays[stray, 0] if strays[stray, 0] > 1e-6 else 0.0


@kernel
def _absorb(x: Floats, slot: int, reach: float, points: Floats, records: Floats, labels: Ints) -> None:
    """A sample nearer than the centre to the cluster's mean lies where it is denser, and takes the centre's place."""
    mean = records[slot, _MEAN:]
    records[slot, _MASS] += 1
    for axis in range(len(x)):
        mean[axis] += (x[axis] - mean[axis]) / records[slot, _MASS]
    if _distance(x, mean) >= _distance(points[slot], mean):
        return
    for axis in range(len(x)):
        points[slot, axis] = x[axis]
    other, distance = _nearest(x, points, labels, slot)
    if distance > reach / 4:
        return
    kept, merged = (slot, other) if labels[slot] < labels[other] else (other, slot)
    records[kept, _MASS] += records[merged, _MASS]
    labels[merged] = VACANT


@kernel
def _stray(x: Floats, reach: float, strays: Floats) -> float:
    """Remember a sample that is far from every centre, and return its density among such samples."""
    density, oldest = 1.0, 0
    for stray in range(len(strays)):
        density += strays[stray, 0] * math.exp(-4 * _distance(x, strays[stray, 1:]) / reach)
        if strays[stray, 0] < strays[oldest, 0]:
            oldest = stray
    strays[oldest, 0] = 1.0
    for axis in range(len(x)):
        strays[oldest, 1 + axis] = x[axis]
    return density


@kernel
def _found(x: Floats, density: float, points: Floats, records: Floats, labels: Ints) -> int:
    """Put a centre in a vacant slot, or else in place of the least dense one."""
    slot = 0
    for other in range(len(labels)):
        if labels[other] == VACANT:
            slot = other
            break
        if records[other, _DENSITY] < records[slot, _DENSITY]:
            slot = other
    records[slot, _DENSITY] = records[slot, _MASS] = density
    for axis in range(len(x)):
        points[slot, axis] = records[slot, _MEAN + axis] = x[axis]
    return slot
