"""What a stretch of alarms looks like: its kind, the tags behind it, and which known fault it resembles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from millsight.methods.arrays import Flags, Floats
from millsight.methods.monitoring.chart import ControlChart, Scores

Kind = Literal["steady shift", "suspected sensor fault", "disturbed dynamics"]

_CLEARED = 0.7
"""A sensor is suspected when reconstructing its tag clears this share of the alarms."""
_UNSTEADY = 0.3
"""Dynamics are disturbed when S² is over its limit in this share of the alarms."""
_ALIKE = 0.7
"""The least cosine between two signatures for one to be called like the other."""


@dataclass
class Episode:
    """`shares` is each tag's part of the contributions. `signature` is a unit vector, for `most_alike`."""

    kind: Kind
    shares: Floats
    signature: Floats


def describe(chart: ControlChart, rows: Floats, breaks: Flags, scores: Scores) -> Episode:
    """Describe the alarms among `rows`, which `scores` belong to. Without any, every scored row counts."""
    chosen = scores.alarm if scores.alarm.any() else ~np.isnan(scores.ratio)
    levels, steps = chart.deviations(rows, breaks, chart.start().previous)
    contributions = chart.contributions(levels, steps, chosen)[chosen]
    # Rows count alike, or one wild value would speak for the whole event.
    shares = (contributions / np.maximum(contributions.sum(axis=1, keepdims=True), 1e-300)).mean(axis=0)
    flat = np.flatnonzero(scores.flat[chosen] > 0)
    if len(flat):
        np.add.at(shares, scores.top_tag[chosen][flat], 1 / chosen.sum() / max(1 - len(flat) / chosen.sum(), 0.01))
    shares /= max(shares.sum(), 1e-300)
    kind = _kind(chart, rows, breaks, scores, chosen, int(shares.argmax()))
    return Episode(kind, shares, _signature(chart, levels[chosen]))


def _kind(chart: ControlChart, rows: Floats, breaks: Flags, scores: Scores, chosen: Flags, tag: int) -> Kind:
    is_step = np.isin(np.arange(len(chart.limits.upper)), chart.projection.steps.groups)
    if np.mean((scores.flat[chosen] > 0) & (scores.top_tag[chosen] == tag)) > _UNSTEADY and chart.patience[tag]:
        return "suspected sensor fault"
    if (scores.statistics[chosen] > chart.limits.upper)[:, is_step].any(axis=1).mean() > _UNSTEADY:
        return "disturbed dynamics"
    without = rows.copy()
    without[:, tag] = np.nan
    cleared = 1 - chart.score(without, chart.start(), breaks).alarm[chosen].mean() >= _CLEARED
    return "suspected sensor fault" if cleared and np.isnan(chart.constants[tag]) else "steady shift"


def _signature(chart: ControlChart, levels: Floats) -> Floats:
    """How the directions of the rows depart from an even spread. A shift and an oscillation both show in it."""
    features = chart.projection.levels
    scales = np.where(np.array(chart.projection.names) == "Q", 1 / chart.limits.upper, 1.0)
    directions = levels @ features.weights * np.sqrt(scales[features.groups])
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    spread = directions.T @ directions
    spread -= np.eye(len(spread)) * np.trace(spread) / len(spread)
    return spread.ravel() / max(float(np.linalg.norm(spread)), 1e-300)


def most_alike(signature: Floats, known: Mapping[str, Floats]) -> tuple[str | None, float | None]:
    """The known fault with the nearest signature, or None if none is near, and their cosine."""
    if not known:
        return None, None
    cosine, name = max((float(signature @ other), name) for name, other in known.items())
    return name if cosine >= _ALIKE else None, cosine
