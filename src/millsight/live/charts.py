"""The live page's charts of the latest rows."""

from typing import Any

import numpy as np

from millsight.live.cells import FIRST_DATE, seconds_of
from millsight.live.history import Kept
from millsight.methods.arrays import Array, Floats
from millsight.report.chart import BLUE, ORANGE, RED, Chart

Results = list[dict[str, Any]]

_HEIGHT = 250


def charts_of(status: dict[str, Any], kept: list[Kept], results: Results) -> list[Chart]:
    if not results:
        return []
    axis, x = _axis(kept, results)
    if status["job"] == "monitor":
        return [_distance(axis, x, results)]
    if status["job"] == "diagnose":
        return [_confidence(axis, x, results)]
    charts = []
    for place, target in enumerate(status["targets"]):
        predicted, low, high = (_column(results, f"{target}_{part}") for part in ("pred", "low", "high"))
        measured = np.array([row.measured[place] for row in kept], float)
        level = Chart(target, x=axis, height=_HEIGHT).band(x, low, high)
        charts.append(level.line(x, predicted, "predicted", BLUE).points(x, measured, "measured", ORANGE, 4))
        if len(status["targets"]) == 1:  # a change of product dwarfs the errors in the first chart
            error = Chart("Measured less predicted", x=axis, height=_HEIGHT)
            error.band(x, low - predicted, high - predicted, "90% interval")
            charts.append(error.points(x, measured - predicted, colour=ORANGE, size=4))
    return charts


def _distance(axis: str, x: Array, results: Results) -> Chart:
    ratio, within = _column(results, "ratio"), _column(results, "event") > 0
    tags = np.array([result["top_tag"] or "" for result in results])
    chart = Chart("Distance from normal", x=axis, y="statistic ÷ limit", height=_HEIGHT).line(x, ratio, text=tags)
    chart.layout["yaxis"] |= {"type": "log", "dtick": 1 if (ratio > 100).any() else "D2", "minorloglabels": "complete"}
    return chart.points(x[within], ratio[within], "alarm event", RED, text=tags[within]).rule(y=1, label="limit")


def _confidence(axis: str, x: Array, results: Results) -> Chart:
    confidence, unknown = _column(results, "confidence"), _column(results, "unknown") > 0
    names = np.array([result["diagnosis"] or "" for result in results])
    chart = Chart("Confidence of each diagnosis", x=axis, y="confidence", height=_HEIGHT)
    for chosen, label, colour in ((~unknown, "known fault", BLUE), (unknown, "unlike any known fault", RED)):
        chart.points(x[chosen], confidence[chosen], label, colour, 7, text=names[chosen])
    return chart


def _column(results: Results, name: str) -> Floats:
    return np.array([result[name] for result in results], float)


def _axis(kept: list[Kept], results: Results) -> tuple[str, Array]:
    """Dates if every row has one and they never step back, else row numbers."""
    seconds = np.array([seconds_of(result["time"]) for result in results])
    if ((seconds >= FIRST_DATE) & (seconds < 10 * FIRST_DATE)).all() and (np.diff(seconds) >= 0).all():
        return "time", (seconds * 1e3).round().astype("datetime64[ms]")
    return "row", np.array([row.number + 1 for row in kept])
