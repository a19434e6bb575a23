"""The report's charts."""

from typing import Any

import numpy as np
import polars as pl

from millsight.jobs.diagnose.evidence import Sign
from millsight.jobs.diagnose.selection import ENTROPY, SUPERVISED
from millsight.methods.arrays import Ints
from millsight.methods.som.map import LabelledMap
from millsight.report.chart import BLUE, GREY, INK, ORANGE, PALETTE, Chart

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "hexagon")
_MOST_SIGNS = 25


def entropy_curve(curve: pl.DataFrame, kept: int) -> Chart:
    caption = "Symptoms go in the order that changes the table's entropy least. The faults play no part in it."
    chart = Chart("Change in entropy", x="symptoms kept", y="change from the whole table [%]", caption=caption)
    return _against_size(chart, curve, {"entropy_change": ("", ORANGE)}, kept)


def accuracy_curve(curve: pl.DataFrame, kept: int) -> Chart:
    caption = "Of a small, quick forest on unseen cases, so often a little below that of the final classifier."
    chart = Chart("Accuracy", x="symptoms kept", y="accuracy [%]", caption=caption)
    lines = {
        f"accuracy_{name}_order": (f"{name} order", colour) for name, colour in ((SUPERVISED, BLUE), (ENTROPY, ORANGE))
    }
    return _against_size(chart, curve, {name: line for name, line in lines.items() if name in curve.columns}, kept)


def _against_size(chart: Chart, curve: pl.DataFrame, lines: dict[str, tuple[str, str]], kept: int) -> Chart:
    for column, (name, colour) in lines.items():
        sizes, values = curve.select("symptoms", column).drop_nulls()
        chart.line(sizes.to_numpy(), 100 * values.to_numpy(), name, colour, mode="lines+markers", marker={"size": 4})
    if len(curve) > 50:
        chart.logarithmic("x")
    return chart.rule(x=kept, label="kept", colour=INK)


def confusion_matrix(counts: Ints, faults: list[dict[str, Any]]) -> Chart:
    names = [fault["fault"] for fault in faults]
    caption = "Counts of unseen cases. Those off the diagonal are mistakes."
    chart = Chart("Confusion matrix", x="diagnosis", y="confirmed fault", caption=caption)
    text = np.where(counts > 0, counts.astype(str), "")
    return chart.heatmap(
        names,
        names,
        100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "share of the row [%]",
        text=text,
        texttemplate="%{text}" if len(names) <= 30 else None,
        hoverinfo="x+y+text",
        zmin=0,
        zmax=100,
        xgap=1,
        ygap=1,
    )


def reliability(bands: list[dict[str, Any]]) -> Chart:
    caption = "Unseen cases, in bands of confidence. On the dotted line, the confidence means what it says."
    chart = Chart("Confidence", x="stated confidence [%]", y="share right [%]", caption=caption)
    stated, right, cases = (np.array([band[key] for band in bands]) for key in ("confidence", "accuracy", "cases"))
    marker = {"color": BLUE, "size": 6 + 18 * np.sqrt(cases / cases.sum())}
    chart.line([0, 100], [0, 100], colour=GREY, dash="dot", hoverinfo="skip")
    return chart.points(100 * stated, 100 * right, text=[f"{count:,} cases" for count in cases], marker=marker)


def labelled_map(som: LabelledMap, faults: list[str]) -> Chart:
    caption = (
        "Similar cases lie together. Each unit is marked with its commonest fault: larger for more cases, paler where "
        "faults mix. Faults that share a border are the ones most easily confused."
    )
    height = min(max(480, 90 + 19 * len(faults)), 900)  # for the legend
    chart = Chart(
        "Self-organising map of the kept symptoms",
        x="map column",
        y="map row",
        caption=caption,
        height=height,
        wide=True,
    )
    cases, winner = som.hits.sum(axis=2), som.hits.argmax(axis=2)
    for code, name in enumerate(faults):
        down, across = np.nonzero((winner == code) & (cases > 0))
        hits = som.hits[down, across]
        marker = {
            "color": PALETTE[code % len(PALETTE)],
            "symbol": _SYMBOLS[code // len(PALETTE) % len(_SYMBOLS)],
            "size": min(380 / len(cases), 34) * (0.35 + 0.65 * np.sqrt(hits.sum(axis=1) / cases.max())),
            "opacity": 0.1 + 0.9 * hits[:, code] / hits.sum(axis=1),
        }
        text = [", ".join(f"{faults[f]}: {unit[f]:.0f}" for f in np.argsort(-unit)[:3] if unit[f]) for unit in hits]
        chart.points(across, down, name, marker=marker, text=text, hoverinfo="text")
    grid = {
        "showticklabels": False,
        "showline": False,
        "dtick": 1,
        "range": [-0.7, len(cases) - 0.3],
        "constrain": "domain",
    }
    chart.layout["xaxis"] |= grid
    chart.layout["yaxis"] |= grid | {"scaleanchor": "x"}
    chart.layout["legend"] = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"}
    return chart


def signatures(signs: list[list[Sign]], faults: list[str]) -> Chart:
    caption = (
        "Orange: higher in this fault than in the others, or a category's value that is commoner. Blue: lower. "
        "At ±1 the symptom alone tells the fault from all the rest."
    )
    shown = [own[:_MOST_SIGNS] for own in signs]
    chart = Chart("How each fault shows", x="symptom", y="fault", caption=caption)
    return chart.heatmap(
        [sign.symptom for sign in shown[0]],
        faults,
        np.array([[sign.strength for sign in own] for own in shown]),
        "strength of the sign",
        text=[[f"{sign.in_fault}; others {sign.in_others}" for sign in own] for own in shown],
        hoverinfo="x+y+text",
        colorscale=[[0, BLUE], [0.4, "#f4f6f8"], [0.6, "#f4f6f8"], [1, ORANGE]],
        zmin=-1,
        zmax=1,
        xgap=1,
        ygap=1,
    )
