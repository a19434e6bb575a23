"""The charts of `track`. Long files are thinned, so that the report stays small."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from millsight.jobs.track.findings import Judged, rms
from millsight.methods.arrays import Array, Floats, Ints
from millsight.report.chart import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, Chart

METHODS = {
    "sensor": ("This sensor", "Keeps learning, and founds regimes as they appear", BLUE),
    "last_value": ("Last measurement", "The latest value that was known at the time", GREY),
    "frozen": ("Frozen warm-up model", "The same sensor, with no learning after the warm-up", ORANGE),
    "global": ("One global model", "A single recursive LS-SVM for all regimes", GREEN),
    "weighted": ("Weighted multi-model", "The warm-up's cluster models, averaged by nearness", PURPLE),
}
_MOST_POINTS = 2500
_CLOSE_UP = 150  # measurements
_STRETCHES = 60


@dataclass
class Series:
    """The rows after the warm-up. `axis` holds their dates or their numbers."""

    axis: Array
    truth: Floats
    columns: dict[str, Array]
    judged: Judged

    def chart(self, title: str, y: str, caption: str, height: int = 320) -> Chart:
        return Chart(title, x="" if self.axis.dtype.kind == "M" else "row", y=y, caption=caption, height=height)


def prediction_charts(series: Series, target: str, label: str) -> list[Chart]:
    measured, count = series.judged.rows, len(series.axis)
    views = {"After the warm-up": 0}
    if len(measured) > 2 * _CLOSE_UP:
        views[f"The last {_CLOSE_UP} measurements"] = measured[-_CLOSE_UP]
    charts = []
    for title, start in views.items():
        shown = _thinned(measured[measured >= start])
        rows = shown if len(shown) > _MOST_POINTS / 2 else np.union1d(_thinned(np.arange(start, count)), shown)
        predicted, low, high = (series.columns[f"{target}_{end}"][rows] for end in ("pred", "low", "high"))
        caption = "Each measurement stands at the row that it describes, though it was known only later."
        thinned = " Rows are thinned for drawing." if len(rows) < count - start else ""
        chart = series.chart(title, label, "" if start else caption + thinned)
        chart.band(series.axis[rows], low, high, "90% interval")
        chart.points(series.axis[shown], series.truth[shown], "measured", INK, size=3 if len(shown) > 300 else 4)
        chart.line(series.axis[rows], predicted, "predicted", BLUE, width=1.3)
        if np.ptp(series.truth[shown]) > 5 * (span := high.max() - low.min()):  # a wild value would flatten the rest
            chart.layout["yaxis"]["range"] = [low.min() - span / 2, high.max() + span / 2]
        charts.append(chart)
    return charts


def rolling_chart(series: Series, label: str) -> Chart:
    rows = series.judged.rows
    stretches = np.array_split(np.arange(len(rows)), min(_STRETCHES, max(len(rows) // 5, 1)))
    caption = f"Each point covers about {len(stretches[0]):,} measurements. Lower is better; the scale is logarithmic."
    chart = series.chart("Rolling error", label, caption, height=360)
    middles = series.axis[[rows[part[len(part) // 2]] for part in stretches]]
    for key, (name, _, colour) in METHODS.items():
        errors = np.array([rms(series.judged.errors[key][part]) for part in stretches])
        chart.line(middles, errors, name, colour, width=2.6 if key == "sensor" else 1.2, zorder=int(key == "sensor"))
    chart.layout["yaxis"] |= {"type": "log", "minorloglabels": "complete"}
    return chart


def regime_chart(series: Series, regimes: list[dict[str, Any]]) -> Chart:
    labels = series.columns["regime"]
    rows = _thinned(np.arange(len(labels)))
    caption = "A regime is a cluster of similar inputs, with its own model. They are numbered as they appear."
    chart = series.chart("Which regime was active", "regime", caption, height=280)
    chart.points(series.axis[rows], labels[rows], "active", BLUE, size=4)
    new = np.array([regime["regime"] for regime in regimes if regime["new"]], np.int64)
    if len(new):
        firsts = [np.argmax(labels == label) for label in new]
        chart.points(series.axis[firsts], new, "first seen", marker={"color": ORANGE, "size": 10, "symbol": "diamond"})
    chart.layout["yaxis"] |= {"dtick": 1 + int(labels.max()) // 10, "zeroline": False}
    return chart


def _thinned(rows: Ints) -> Ints:
    return rows[:: -(-len(rows) // _MOST_POINTS)]
