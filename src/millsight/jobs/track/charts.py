"""The charts of `track`. Long files are thinned, so that the report stays small."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from millsight.jobs.track.findings import Judged, rms
from millsight.methods.arrays import Array, Floats, Ints
from millsight.report.chart import BLUE, GREEN, GREY, ORANGE, PURPLE, Chart
from millsight.report.series import along, forecast, misses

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


def prediction_charts(series: Series, target: str, label: str) -> list[Chart]:
    measured, count = series.judged.rows, len(series.axis)
    shown = _thinned(measured)
    rows = shown if len(shown) > _MOST_POINTS / 2 else np.union1d(_thinned(np.arange(count)), shown)
    caption = "Each measurement stands at the row that it describes, though it was known only later."
    caption += " Rows are thinned for drawing." * (len(rows) < count)

    def values(rows: Ints) -> list[Array]:
        truth = np.where(np.isin(rows, measured), series.truth[rows], np.nan)
        return [series.axis[rows], truth, *(series.columns[f"{target}_{end}"][rows] for end in ("pred", "low", "high"))]

    charts = [
        forecast(along(series.axis, "After the warm-up", label, caption=caption), *values(rows)),
        misses(along(series.axis, "Measured less predicted", f"error in {label}"), *values(rows)),
    ]
    if len(measured) > 2 * _CLOSE_UP:
        rows = np.union1d(_thinned(np.arange(measured[-_CLOSE_UP], count)), measured[-_CLOSE_UP:])
        charts.append(forecast(along(series.axis, f"The last {_CLOSE_UP} measurements", label), *values(rows)))
    return charts


def rolling_chart(series: Series, label: str) -> Chart:
    rows = series.judged.rows
    stretches = np.array_split(np.arange(len(rows)), min(_STRETCHES, max(len(rows) // 5, 1)))
    caption = f"Each point covers about {len(stretches[0]):,} measurements. Lower is better."
    chart = along(series.axis, "Rolling error", label, caption=caption, height=360)
    middles = series.axis[[rows[part[len(part) // 2]] for part in stretches]]
    for key, (name, _, colour) in METHODS.items():
        errors = np.array([rms(series.judged.errors[key][part]) for part in stretches])
        chart.line(middles, errors, name, colour, width=2.6 if key == "sensor" else 1.2, zorder=int(key == "sensor"))
    return chart.logarithmic("y")


def regime_chart(series: Series, regimes: list[dict[str, Any]]) -> Chart:
    labels = series.columns["regime"]
    rows = _thinned(np.arange(len(labels)))
    caption = "A regime is a cluster of similar inputs, with its own model. They are numbered as they appear."
    chart = along(series.axis, "Which regime was active", "regime", caption=caption, height=280)
    chart.points(series.axis[rows], labels[rows], "active", BLUE, size=4)
    new = np.array([regime["regime"] for regime in regimes if regime["new"]], np.int64)
    if len(new):
        firsts = [np.argmax(labels == label) for label in new]
        chart.points(series.axis[firsts], new, "first seen", marker={"color": ORANGE, "size": 10, "symbol": "diamond"})
    chart.layout["yaxis"]["dtick"] = 1 + int(labels.max()) // 10
    return chart


def _thinned(rows: Ints) -> Ints:
    return rows[:: -(-len(rows) // _MOST_POINTS)]
