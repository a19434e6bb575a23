"""A batch self-organising map whose units vote for classes."""

from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats, Ints, Singles, expect_shape, floats
from millsight.methods.som.kernels import TILE, nearest_units, tiled, unit_sums
from millsight.methods.threads import blocks, parallel_map

_PRODUCTS_PER_TASK = 8_000_000
_LAST_RADIUS = 0.25


@dataclass
class LabelledMap:
    """`weights` is (rows, columns, inputs); `hits` counts the training cases of each class at each unit."""

    weights: Floats
    hits: Floats

    def __post_init__(self) -> None:
        if self.weights.ndim != 3 or self.hits.ndim != 3 or not self.weights.size or not self.hits.sum() > 0:
            raise ValueError("a map needs a grid of units and some cases")
        expect_shape(self.hits, *self.weights.shape[:2], self.hits.shape[2])

    @property
    def units(self) -> Floats:
        return self.weights.reshape(-1, self.weights.shape[2])

    def locate(self, X: Floats, n_jobs: int | None = None) -> Ints:
        """Each row's nearest unit, counted along the grid's rows."""
        return _nearest(X, self.units, n_jobs)

    def shares(self, X: Floats, n_jobs: int | None = None) -> Floats:
        """The share of each class at the nearest unit that holds any case."""
        hits = self.hits.reshape(len(self.units), -1)
        used = hits.sum(axis=1) > 0
        return (hits[used] / hits[used].sum(axis=1, keepdims=True))[_nearest(X, self.units[used], n_jobs)]


def grid_for(rows: int) -> tuple[int, int]:
    """About 5 √n units, the usual rule, but from 6 x 6 to 20 x 20."""
    side = int(np.clip(round((5 * rows**0.5) ** 0.5), 6, 20))
    return side, side


def fit_map(
    X: Floats, y: Ints, classes: int, shape: tuple[int, int], epochs: int = 20, seed: int = 0, n_jobs: int | None = None
) -> LabelledMap:
    """Each epoch moves every unit to the mean of the rows, weighted by a shrinking Gaussian on the grid."""
    X = floats(X)
    count = shape[0] * shape[1]
    sample = X[np.random.default_rng(seed).choice(len(X), min(len(X), max(count + 1, 256)), replace=False)]
    units = _on_principal_plane(sample, shape)
    frame = _frame(sample)
    tiles = tiled(X, *frame)
    for radius in np.geomspace(_LAST_RADIUS, max(max(shape) / 4, _LAST_RADIUS), epochs)[::-1]:
        sums = smoothed(unit_sums(X, _search(tiles, units, frame, n_jobs), count), shape, radius)
        np.divide(sums[:, :-1], sums[:, -1:], out=units, where=sums[:, -1:] > 1e-100)
    if len({row.tobytes() for row in sample}) <= count:
        _give_own_units(np.unique(X, axis=0), units)
    found = _search(tiles, units, frame, n_jobs)[: len(X)]
    hits = np.bincount(found * classes + y, minlength=count * classes).astype(np.float64)
    return LabelledMap(units.reshape(*shape, -1), hits.reshape(*shape, classes))


def smoothed(sums: Floats, shape: tuple[int, int], radius: float) -> Floats:
    """A Gaussian on a rectangular grid is one along its rows and one along its columns."""
    down, across = (np.exp(-0.5 * (np.subtract.outer(np.arange(n), np.arange(n)) / radius) ** 2) for n in shape)
    return (across @ (down @ sums.reshape(shape[0], -1)).reshape(*shape, -1)).reshape(sums.shape)


def _give_own_units(distinct: Floats, units: Floats) -> None:
    """With units to spare, no two rows need share one: each takes over the nearest that is still free."""
    if len(distinct) <= len(units):
        free = np.ones(len(units), bool)
        for row in distinct:
            unit = np.where(free, ((units - row) ** 2).sum(axis=1), np.inf).argmin()
            units[unit], free[unit] = row, False


def _on_principal_plane(sample: Floats, shape: tuple[int, int]) -> Floats:
    """Starting in order spares the epochs that would untangle a random map."""
    mean = sample.mean(axis=0)
    centred = sample - mean
    axes = centred[:2].copy()
    for _ in range(8):
        scores = np.linalg.qr(centred @ axes.T)[0]
        axes = scores.T @ centred / np.sqrt(len(sample))
    places = np.stack(np.meshgrid(*(np.linspace(-1.5, 1.5, n) for n in shape), indexing="ij"), -1).reshape(-1, 2)
    if shape[1] > shape[0]:
        places = places[:, ::-1]
    return mean + places[:, : len(axes)] @ axes


def _frame(points: Floats) -> tuple[Floats, float]:
    """A centre and a scale at which float32 keeps the differences between the points."""
    centre = np.sort(points, axis=0)[len(points) // 2]
    return centre, 1 / (float(np.abs(points - centre).max()) or 1.0)


def _nearest(X: Floats, units: Floats, n_jobs: int | None) -> Ints:
    expect_shape(X, len(X), units.shape[1])
    frame = _frame(units)
    return _search(tiled(floats(X), *frame), units, frame, n_jobs)[: len(X)]


def _search(tiles: Singles, units: Floats, frame: tuple[Floats, float], n_jobs: int | None) -> Ints:
    padded = np.zeros((-(-len(units) // 4) * 4, tiles.shape[1]), np.float32)
    padded[: len(units), : units.shape[1]] = np.clip((units - frame[0]) * frame[1], -1e15, 1e15)
    half_norms = np.einsum("ij,ij->i", padded, padded) / 2
    half_norms[len(units) :] = np.inf
    parts = blocks(len(tiles), _PRODUCTS_PER_TASK // (TILE * padded.size))
    return np.concatenate(parallel_map(lambda part: nearest_units(tiles[part], padded, half_norms), parts, n_jobs))
