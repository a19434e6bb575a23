"""Making a record of normal running fit to learn from: gaps, wild rows, and tags that barely move."""

import numpy as np

from millsight.methods.arrays import Flags, Floats, Ints
from millsight.methods.monitoring.subspaces import ROWS_PER_FEATURE, thinned
from millsight.methods.sfa.features import principal_axes
from millsight.methods.sfa.moments import moments
from millsight.methods.threads import blocks

_CORE = 0.9
"""The share of rows trusted to be normal."""
_RARE = 0.01
"""A tag that leaves its one value in no more than this share of rows is a constant with glitches."""
_SAMPLE = 5000


def filled(rows: Floats) -> Floats:
    """Hold each tag's last value over its gaps, which keeps its variance. A tag with no value at all becomes 0."""
    gaps = ~np.isfinite(rows)
    if not gaps.any():
        return rows
    rows = rows.copy()
    for tag in np.flatnonzero(gaps.any(axis=0)):
        source = np.maximum.accumulate(np.where(gaps[:, tag], gaps[:, tag].argmin(), np.arange(len(rows))))
        rows[:, tag] = 0.0 if gaps[:, tag].all() else rows[source, tag]
    return rows


def wild_rows(rows: Floats) -> Flags:
    """Rows far outside the bulk, in one tag or in how the tags relate. They would widen every limit."""
    sample = thinned(rows, _SAMPLE)
    least, low, high, most = np.quantile(sample, [_RARE, 0.05, 0.95, 1 - _RARE], axis=0, method="nearest")
    reach = np.where(high > low, 3 * (high - low), np.where(most > least, np.inf, 0))
    wild = _outside(rows, low - reach, high + reach)
    varied = high > low
    if not varied.any() or len(rows) < 50 or wild.mean() > 1 - _CORE:
        return _at_most_a_tenth(wild, rows, low, high)
    mean, whitening, fence = _core(sample[~thinned(wild, _SAMPLE)] * varied)
    for part in blocks(len(rows), 4096):
        wild[part] |= _distances(np.clip(rows[part], -1e60, 1e60), mean, whitening) > fence
    return wild


def _outside(rows: Floats, low: Floats, high: Floats) -> Flags:
    return np.asarray(((rows < low) | (rows > high)).any(axis=1))


def _at_most_a_tenth(wild: Flags, rows: Floats, low: Floats, high: Floats) -> Flags:
    """Where many rows stand out, standing out is normal, and only absurd values go."""
    if wild.mean() <= 1 - _CORE:
        return wild
    reach = np.where(high > low, 100 * (high - low), np.inf)
    absurd = _outside(rows, low - reach, high + reach)
    return absurd if absurd.mean() < 0.5 else np.zeros(len(rows), bool)


def _core(sample: Floats) -> tuple[Floats, Floats, float]:
    """Refit on the nearest rows until outliers no longer mask one another (Rousseeuw and Van Driessen 1999)."""
    inside = np.ones(len(sample), bool)
    for _ in range(4):
        found = moments(sample[inside])
        axes = principal_axes(found)
        whitening = axes.whitening(min(axes.rank, found.rows // (2 * ROWS_PER_FEATURE)))
        distances = _distances(sample, found.mean, whitening)
        edge = float(np.quantile(distances, _CORE))
        inside = distances <= edge
    return found.mean, whitening, 4 * edge + 25


def _distances(rows: Floats, mean: Floats, whitening: Floats) -> Floats:
    features = (rows - mean) @ whitening
    return np.einsum("ij,ij->i", features, features)


def patience(rows: Floats) -> Ints:
    """Repeats after which each tag counts as frozen: far more than it ever made, or 0 for one that rests at times."""
    found = np.zeros(rows.shape[1], np.int64)
    for tag, changed in enumerate(np.ascontiguousarray((rows[1:] != rows[:-1]).T)):
        longest = 1 if changed.all() else np.diff(np.flatnonzero(np.r_[True, changed, True])).max()
        found[tag] = max(30, 5 * longest) if longest <= len(rows) / 50 else 0
    return found
