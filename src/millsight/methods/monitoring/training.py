"""From rows of normal running to a control chart whose limits hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Literal

import numpy as np

from millsight.methods.arrays import Flags, Floats, thinned
from millsight.methods.monitoring import cleaning, limits
from millsight.methods.monitoring.chart import ControlChart
from millsight.methods.monitoring.projection import Projection
from millsight.methods.monitoring.subspaces import Split, principal_subspaces, slow_subspaces, with_worst_tag
from millsight.methods.sfa.moments import Moments, moments, with_lags
from millsight.methods.threads import blocks, parallel_map, serial_blas

FOLDS = 5
SMOOTHING = 0.2
VARIANCE_SHARE, WEIGHT_SHARE = 0.9, 0.95
SHIFT_ROWS = 5760
"""Eight hours of a row every five seconds."""
_BLOCK = 1024
_CLASS_ROWS = 1000  # of normal running and of each fault, for ReliefF


class NothingToLearn(ValueError):
    """The normal rows are too few, or all alike."""


@dataclass
class Settings:
    """The parameters of the monitors, which document them."""

    features: Literal["sfa", "pca"] = "sfa"
    confidence: float = 0.98
    limits: Literal["held-out", "textbook"] = "held-out"
    smoothing: float | None = None
    lags: int = 0
    shift_rows: float = SHIFT_ROWS
    share: float | None = None
    n_neighbors: int = 10


@dataclass
class Training:
    """`used` and `wild` flag the input rows. `held_out` is each used row's ratio under a model that had not seen it.

    `independent` is the number of unrelated rows that the record is worth.
    """

    chart: ControlChart
    split: Split
    used: Flags
    wild: Flags
    held_out: Floats
    independent: float


@dataclass
class _Learner:
    """The clean rows, beside their lags, and the way from any part of them to a projection."""

    settings: Settings
    rows: Floats
    breaks: Flags
    faults: list[Floats]

    def fit(self, found: Moments, like: Split | None = None) -> tuple[Projection, Split]:
        settings = self.settings
        if settings.features == "pca":
            return principal_subspaces(found, settings.share or VARIANCE_SHARE, like)
        classes = [thinned(self.rows, _CLASS_ROWS), *self.faults]
        projection, split = slow_subspaces(found, classes, settings.share or WEIGHT_SHARE, settings.n_neighbors, like)
        if settings.limits == "held-out" and (like or split).kept > 1:
            projection = with_worst_tag(projection, found, split.kept, self.rows.shape[1] // (settings.lags + 1))
        return projection, split

    def held_out(self, whole: Projection, like: Split, margin: int) -> Floats:
        """The statistics of each contiguous block, under a model refitted without it and its margins."""
        rows, breaks, count = self.rows, self.breaks, len(self.rows)
        folds = blocks(count, -(-count // FOLDS))
        holes = [(max(fold.start - margin, 0), min(fold.stop + margin, count)) for fold in folds]
        spans = pairwise(sorted({edge for hole in holes for edge in hole}))
        pieces = {(a, b): moments(rows[a:b], breaks[a:b], rows[count // 2]) for a, b in spans}
        statistics = np.zeros((count, len(whole.names)))
        calibrated = len(whole.names) - whole.exact

        def score(fold: int) -> None:
            (start, stop), block = holes[fold], folds[fold]
            rest = reduce(add, (piece for (a, b), piece in pieces.items() if b <= start or a >= stop))
            projection, previous = self.fit(rest, like)[0], np.full(rows.shape[1], np.nan)
            for first in range(block.start, block.stop, _BLOCK):
                part = slice(first, min(first + _BLOCK, block.stop))
                levels, steps, _ = projection.deviations(rows[part], breaks[part], previous)
                found = projection.statistics(levels, steps)[:, :calibrated]
                statistics[part, : found.shape[1]] = found

        parallel_map(score, range(len(folds)))
        return statistics


def train(normal: Floats, settings: Settings, breaks: Flags | None = None, faults: Sequence[Floats] = ()) -> Training:
    """Fit to `normal`, in time order with NaN for gaps. `faults` holds the rows of each known fault."""
    with serial_blas():
        rows, marks, used, wild = _cleaned(normal, breaks)
        lagged = with_lags(rows, settings.lags, marks)
        whole = moments(lagged, marks)
        moving = whole.moving
        if not moving.any():
            raise NothingToLearn("no tag varies in the normal rows")
        learner = _Learner(settings, lagged, marks, [_examples(fault, whole.mean, settings.lags) for fault in faults])
        projection, split = learner.fit(whole)
        time_constant = _time_constant(whole, moving)
        held_out = learner.held_out(projection, split, _margin(time_constant, len(rows)))
    rate = 1 - settings.confidence
    smoothing = float(settings.smoothing or (1 if settings.limits == "textbook" else SMOOTHING))
    if settings.limits == "textbook":
        upper = limits.textbook_limits(projection, whole, settings.confidence)
    else:
        # Rows like the wild ones will come again, and will alarm.
        upper = limits.held_out_limits(held_out, projection, whole, smoothing, max(rate - wild.mean(), rate / 2))
    rule = limits.event_rule(held_out, upper, smoothing, rate, settings.shift_rows)
    constants = np.where(moving[: normal.shape[1]] | np.isnan(normal).all(axis=0), np.nan, rows[0])
    chart = ControlChart(projection, rule, constants, cleaning.patience(rows))
    ratio = limits.ratios(held_out, upper, rule.typical, smoothing)[1]
    return Training(chart, split, used, wild, ratio, len(rows) / max(time_constant, limits.correlation_time(ratio)))


def _cleaned(normal: Floats, breaks: Flags | None) -> tuple[Floats, Flags, Flags, Flags]:
    """The rows to learn from and their breaks, and which input rows were used and which wild."""
    used = np.isfinite(normal).all(axis=1)
    if used.mean() < 0.9:
        used = np.isfinite(normal).any(axis=1)
    if used.sum() < 3:
        raise NothingToLearn("fewer than 3 normal rows have values")
    rows = cleaning.filled(normal if used.all() else normal[used])
    far, wild = cleaning.wild_rows(rows), np.zeros(len(normal), bool)
    wild[used] = far
    used &= ~wild
    marks = np.diff(np.flatnonzero(used), prepend=-2) > 1
    return rows[~far] if far.any() else rows, marks if breaks is None else marks | breaks[used], used, wild


def _examples(fault: Floats, mean: Floats, lags: int) -> Floats:
    rows = thinned(with_lags(fault, lags), _CLASS_ROWS)
    return np.where(np.isfinite(rows), np.clip(rows, -1e60, 1e60), mean)


def _time_constant(whole: Moments, moving: Flags) -> float:
    """Rows over which the median tag forgets its past."""
    slowness = np.median(np.diag(whole.step_covariance)[moving] / np.diag(whole.covariance)[moving])
    return 2 / max(float(slowness) - 8 / whole.rows, 2 / whole.rows)  # a short record makes a signal look faster


def _margin(time_constant: float, rows: int) -> int:
    """Rows left out on each side of a held-out block, so that it is as new to the model as next week's rows will be."""
    return int(max(min(2 * time_constant, rows / 10), min(time_constant, rows / 5)))
