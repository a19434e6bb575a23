"""The charts of the monitor's report."""

import numpy as np

from millsight.jobs.monitor.checks import Check
from millsight.jobs.monitor.envelope import Envelope
from millsight.jobs.monitor.events import CloseUp, weight
from millsight.jobs.monitor.findings import Findings, as_dates
from millsight.methods.arrays import Floats, Ints
from millsight.methods.monitoring.subspaces import Split
from millsight.report.chart import BLUE, GREEN, GREY, INK, RED, Chart

_MOST_SPANS = 100
_MEANINGS = {
    "T2_main": "T² of the main features",
    "T2_residual": "T² of the residual features",
    "S2_main": "S² of the main features",
    "S2_residual": "S² of the residual features",
    "T2_tag": "T² of the tag least in line with the others",
    "T2": "T² of the leading components",
    "Q": "Q, what the features leave over",
}


def meaning(statistic: str) -> str:
    return _MEANINGS[statistic]


def overview(check: Check) -> Chart:
    envelope = check.envelope
    caption = "Each row's largest statistic, over its limit. Above 1 is an alarm; events are marked. Drag to zoom."
    if envelope.size > 1:
        caption += f" Each point is the highest of {envelope.size:,} rows, so no alarm is hidden."
    chart = _control_chart(Chart("Alarms and events", y="statistic / limit", caption=caption), check, 0, 1.0)
    events = sorted(check.log.events, key=weight)[-_MOST_SPANS:]
    x = _axis(envelope.rows, envelope.seconds, check.dated)[0][[event.start // envelope.size for event in events]]
    labels = [f"Event {event.number}: {event.tags[0].name}" for event in events]
    marker = {"symbol": "triangle-down", "size": 11, "color": INK}
    return chart.points(x, [1.15 * event.size for event in events], text=labels, marker=marker, hoverinfo="text")


def statistic_charts(findings: Findings, check: Check) -> list[Chart]:
    chart = findings.model.chart
    return [
        _control_chart(Chart(meaning(name), height=220), check, column, limit)
        for column, (name, limit) in enumerate(zip(chart.projection.names, chart.limits.upper), 1)
    ]


def held_out_chart(ratio: Floats) -> Chart:
    envelope = Envelope(1)
    envelope.add(ratio[:, None], np.zeros(len(ratio)))
    caption = "Each fifth of the normal rows, scored by a model that had not seen it. A high stretch widens the limits."
    chart = Chart("Normal rows, held out", x="row used", y="statistic / limit", caption=caption, height=260)
    return _against_limit(chart, envelope.rows + 1, envelope.peaks[:, 0], 1.0)


def contribution_chart(close_up: CloseUp, tags: list[str]) -> Chart:
    order = np.argsort(-close_up.shares, kind="stable")[:8]
    colours = [RED if place < len(close_up.event.tags) else GREY for place in range(len(order))]
    chart = Chart("Contributions", x="share [%]")
    return chart.bars([tags[tag] for tag in order], 100 * close_up.shares[order], colour=colours)


def trend_chart(findings: Findings, close_up: CloseUp, name: str, dated: bool) -> Chart:
    tag, event = findings.model.tags.index(name), close_up.event
    x, label = _axis(close_up.first + np.arange(len(close_up.values)), close_up.seconds, dated)
    low, _, high = findings.band[:, tag]
    chart = Chart(name, x=label, y=findings.model.encoder.inputs[tag].unit or "", height=270)
    chart.band(x[[0, -1]], [low, low], [high, high], colour=GREEN).line(
        x, close_up.values[:, tag], colour=INK, width=1.1
    )
    chart.layout["xaxis"]["nticks"] = 4
    return chart.rule(x=x[event.start - close_up.first])


def weight_chart(split: Split) -> Chart:
    order = np.argsort(-split.weights, kind="stable")
    caption = "Features are numbered from the slowest. Those that reach the dashed threshold form the main subspace."
    chart = Chart("ReliefF weights", x="slow feature", y="weight", caption=caption)
    colours = [BLUE if place < split.main else GREY for place in range(len(order))]
    chart.bars([str(feature + 1) for feature in order], split.weights[order], colour=colours, upright=True)
    return chart.rule(
        y=split.threshold,
    )


def _control_chart(chart: Chart, check: Check, column: int, limit: float) -> Chart:
    envelope = check.envelope
    x, chart.layout["xaxis"]["title"]["text"] = _axis(envelope.rows, envelope.seconds, check.dated)
    shaded = np.zeros(len(x), bool)
    for event in check.log.events:
        shaded[event.start // envelope.size : event.end // envelope.size + 1] = True
    spans = np.flatnonzero(np.diff(np.r_[False, shaded, False])).reshape(-1, 2)
    for start, stop in sorted(spans.tolist(), key=lambda span: span[0] - span[1])[:_MOST_SPANS]:
        chart.span(x[start], x[min(stop, len(x) - 1)])
    return _against_limit(chart, x, envelope.peaks[:, column], limit)


def _against_limit(chart: Chart, x: np.ndarray, values: Floats, limit: float) -> Chart:
    over = values > limit
    if (values > 10 * limit).any():
        chart.layout["yaxis"] |= {"type": "log", "dtick": 1 if not (values > 1e6 * limit).any() else None}
    chart.line(x, values, colour=BLUE, width=1).points(x[over], values[over], marker={"color": RED, "size": 4})
    return chart.line(x[[0, -1]], [limit, limit], colour=RED, dash="dash", width=1.2)


def _axis(rows: Ints, seconds: Floats, dated: bool) -> tuple[np.ndarray, str]:
    """Dates where every row has one and they run forward, else row numbers."""
    if dated and np.isfinite(seconds).all() and (np.diff(seconds) >= 0).all():
        return as_dates(seconds), ""
    return rows + 1, "row"
