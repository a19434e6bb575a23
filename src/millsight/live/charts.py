"""The live page's charts of the latest rows."""

from typing import Any

import numpy as np

from millsight.live.cells import FIRST_DATE, seconds_of
from millsight.live.history import Kept
from millsight.methods.arrays import Array, Floats
from millsight.report.chart import BLUE, RED, Chart
from millsight.report.series import RATIO, against_limit, along, forecast, misses, shade, timeline

Results = list[dict[str, Any]]

_HEIGHT = 280


def charts_of(status: dict[str, Any], kept: list[Kept], results: Results) -> list[Chart]:
    if not results:
        return []
    seconds = np.array([seconds_of(result["time"]) for result in results])
    dated = bool(((seconds >= FIRST_DATE) & (seconds < 10 * FIRST_DATE)).all())
    x = timeline(np.array([row.number for row in kept]), seconds, dated)
    if status["job"] == "monitor":
        return [_alarms(x, results)]
    if status["job"] == "diagnose":
        return [_confidence(x, results)]
    charts = []
    for place, target in enumerate(status["targets"]):
        measured = np.array([row.measured[place] for row in kept], float)
        values = measured, *(_column(results, f"{target}_{part}") for part in ("pred", "low", "high"))
        charts.append(forecast(along(x, target, target, height=_HEIGHT), x, *values))
        if len(status["targets"]) == 1:
            charts.append(misses(along(x, "Measured less predicted", f"error in {target}", height=_HEIGHT), x, *values))
    return charts


def _alarms(x: Array, results: Results) -> Chart:
    chart = shade(along(x, "Alarms and events", RATIO, height=_HEIGHT), x, _column(results, "event") > 0)
    return against_limit(chart, x, _column(results, "ratio"), 1.0, text=[result["top_tag"] or "" for result in results])


def _confidence(x: Array, results: Results) -> Chart:
    confidence, unknown = 100 * _column(results, "confidence"), _column(results, "unknown") > 0
    names = np.array([result["diagnosis"] or "" for result in results])
    chart = along(x, "Confidence of each diagnosis", "confidence [%]", height=_HEIGHT)
    for chosen, label, colour in ((~unknown, "known fault", BLUE), (unknown, "unlike any known fault", RED)):
        chart.points(x[chosen], confidence[chosen], label, colour, 7, text=names[chosen])
    return chart


def _column(results: Results, name: str) -> Floats:
    return np.array([result[name] for result in results], float)
