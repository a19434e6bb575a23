"""Charts, as the plain data that Plotly draws."""

import html
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

BLUE, ORANGE, GREEN, PURPLE, SKY, GOLD = "#1f6fb2", "#e07b00", "#1b8a6b", "#8a5fb0", "#56b4e9", "#b8a100"
RED, GREY, INK = "#c8372d", "#8f99a3", "#1d2733"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, GOLD, RED, GREY)

Values = Sequence[Any] | np.ndarray
Dash = Literal["solid", "dash", "dot"]


class Chart:
    """One chart, built by chained calls.

    Values are numbers (NaN breaks a line), `datetime64` or text. Each drawing method passes further keywords on to
    Plotly's trace, and `layout` is Plotly's layout. All text stays text: Plotly's markup is escaped.

    >>> chart = Chart("Force", x="time [s]", y="force [kN]").line([0, 1], [5.0, 6.0], "<b>F1")
    >>> chart.figure()["data"][0]["name"]
    '&lt;b&gt;F1'
    """

    def __init__(self, title: str, *, x: str = "", y: str = "", caption: str = "", height: int = 320) -> None:
        self.title, self.caption, self.height = title, caption, height
        self.traces: list[dict[str, Any]] = []
        self.layout: dict[str, Any] = {
            "xaxis": {"title": {"text": x}},
            "yaxis": {"title": {"text": y}},
            "shapes": [],
            "annotations": [],
        }

    def add(self, x: Values, y: Values, name: str = "", **trace: Any) -> Self:
        """Any Plotly trace. Only a named one appears in the legend."""
        for axis, values in (("xaxis", x), ("yaxis", y)):
            if len(values) and isinstance(values[0], str):
                self.layout[axis].setdefault("type", "category")  # or Plotly takes the grade "1010" for a number
        self.traces.append({"x": x, "y": y, "name": name, "showlegend": bool(name), **trace})
        return self

    def line(
        self,
        x: Values,
        y: Values,
        name: str = "",
        colour: str | None = None,
        dash: Dash = "solid",
        width: float = 1.6,
        **trace: Any,
    ) -> Self:
        style = {"color": colour, "dash": dash, "width": width}
        return self.add(x, y, name, **{"type": "scatter", "mode": "lines", "line": style, **trace})

    def points(
        self, x: Values, y: Values, name: str = "", colour: str | None = None, size: float = 5, **trace: Any
    ) -> Self:
        """Give ``text=`` to label each point on hovering. Thin the points to a few thousand first."""
        style = {"color": colour, "size": size, "opacity": 0.45 if len(x) > 300 else 0.85}
        return self.add(x, y, name, **{"type": "scatter", "mode": "markers", "marker": style, **trace})

    def band(self, x: Values, low: Values, high: Values, name: str = "", colour: str = BLUE) -> Self:
        self.line(x, low, width=0, hoverinfo="skip")
        return self.line(x, high, name, width=0, hoverinfo="skip", fill="tonexty", fillcolor=colour + "2e")

    def bars(
        self,
        labels: Values,
        values: Values,
        name: str = "",
        colour: str | Sequence[str] | None = None,
        upright: bool = False,
    ) -> Self:
        """Bars lie flat, the first on top, so that long names can be read."""
        if upright:
            return self.add(labels, values, name, type="bar", marker={"color": colour})
        self.layout["yaxis"] |= {"autorange": "reversed", "dtick": 1}
        self.height = max(200, 100 + len(labels) * (14 + 7 * (len(self.traces) + 1)))
        return self.add(values, labels, name, type="bar", orientation="h", marker={"color": colour})

    def heatmap(self, x: Values, y: Values, z: Values, scale: str = "", **trace: Any) -> Self:
        """`z` has a row for each `y`, the first on top; `scale` titles the colour bar."""
        self.layout["yaxis"] |= {"autorange": "reversed"}
        colours = {"colorscale": [[0, "#f4f8fb"], [1, BLUE]], "colorbar": {"title": {"text": scale}, "thickness": 12}}
        return self.add(x, y, **{"type": "heatmap", "z": z, **colours, **trace})

    def rule(self, *, x: Any = None, y: Any = None, label: str = "", colour: str = RED) -> Self:
        """A dashed line across the chart, at `x` or at `y`."""
        axis, other, at = ("x", "y", x) if y is None else ("y", "x", y)
        ends = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
        style = {"color": colour, "width": 1.2, "dash": "dash"}
        self.layout["shapes"].append({"type": "line", "line": style, "name": label, "showlegend": bool(label), **ends})
        return self

    def span(self, start: Any, end: Any, colour: str = RED) -> Self:
        """Shade a stretch of the x axis."""
        ends = {"x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "paper"}
        fill = {"fillcolor": colour + "22", "line": {"width": 0}, "layer": "below"}
        self.layout["shapes"].append({"type": "rect", **ends, **fill})
        return self

    def figure(self) -> dict[str, Any]:
        return {"data": _plain(self.traces), "layout": _plain({**self.layout, "height": self.height})}


def _plain(value: Any) -> Any:
    """JSON values, with text escaped and floats cut to the digits that a chart can show."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "M":
            return np.where(np.isnat(value), np.array(None), np.datetime_as_string(np.asarray(value), "ms")).tolist()
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return None if not np.isfinite(value) else float(f"{value:.7g}") if abs(value) < 1e6 else value
    if isinstance(value, str):
        return html.escape(value, quote=False)
    return value.isoformat() if hasattr(value, "isoformat") else value
