"""The report's sections on the traces themselves: how they were aligned, and which coils are missing."""

import numpy as np
import polars as pl

from millsight.jobs.explain.guiding import GRID
from millsight.jobs.explain.outcome import Outcome
from millsight.jobs.explain.stations import Station
from millsight.jobs.explain.summary import Key
from millsight.jobs.explain.survey import Survey
from millsight.report.blocks import Block, Grid, Heading, Panels, Section
from millsight.report.chart import BLUE, INK, RED, Chart

POSITION = "position from the head [% of the strip]"
_DRAWN, _DRAWN_POOR, _MOST_ROWS = 10, 2, 200


def alignment_section(outcome: Outcome) -> Section | None:
    if outcome.survey is None or outcome.audit is None:
        return None
    survey, log = outcome.survey, outcome.audit.log
    keys = ["name", "coils", "position_from", "reversed", "guide", "aligned_to", "fit_before", "fit"]
    header = ["Station", "Coils", "Position from", "Tail first", "Guide", "Aligned to", "Fit before", "Fit after"]
    legend = "The fit is the median correlation of a coil's guide with the one it is aligned to."
    blocks: list[Block] = [
        Grid(header, [[entry[key] for key in keys] for entry in outcome.audit.stations], caption=legend)
    ]
    for station, entry in zip(survey.plan.stations, outcome.audit.stations):
        if entry["fit"] is not None:
            blocks += [Heading(station.name), Panels(_before_and_after(survey, station, entry["poorly_aligned"]))]
    odd = log.filter(pl.col("remarks") != "").sort("fit", nulls_last=True, maintain_order=True)
    if len(odd):
        rows = odd.select("coil", "station", "samples", "fit", "remarks").head(_MOST_ROWS).rows()
        title, caption = "Coils that aligned badly, or needed repair", "traces.csv lists every coil."
        blocks.append(Grid(["Coil", "Station", "Samples", "Fit", "Remarks"], rows, title, caption, shown=8))
    return Section("Alignment", blocks)


def _before_and_after(survey: Survey, station: Station, poor: list[str]) -> list[Chart]:
    """Some ordinary coils, and the worst."""
    assert station.guide is not None
    fitted = survey.log_of(station.name).drop_nulls("fit").sort("fit", maintain_order=True)["coil"].to_numpy()
    worst, rest = fitted[: min(len(poor), _DRAWN_POOR)], np.sort(fitted[len(poor) :])
    rows = np.r_[rest[:: len(rest) // _DRAWN + 1], worst]
    x, charts = 100 * GRID[::2], []
    for key in (Key(station.name, station.guide, "before"), Key(station.name, station.guide, "after")):
        chart = Chart(f"{key.kind.capitalize()} DTW", x=POSITION, y=f"{station.guide}, standardised", height=300)
        for row, guide in zip(rows.tolist(), survey.profiles[key].load(rows).T.astype(float).round(2)):
            label = survey.labels[row]
            name, colour, opacity = (f"{label}, poor", RED, 1) if row in worst else ("", BLUE, 0.45)
            chart.line(x, guide, name, colour, width=1, opacity=opacity, hovertext=label)
        charts.append(chart if station.reference is None else chart.line(x, station.reference[::2], "reference", INK))
    return charts


def matching_section(outcome: Outcome) -> Section | None:
    if outcome.audit is None or outcome.audit.unmatched.is_empty():
        return None
    rows = outcome.audit.unmatched.head(_MOST_ROWS).rows()
    grid = Grid(["Coil", "Is in", "Is not in"], rows, caption="unmatched.csv lists them all.", shown=8)
    return Section("Coils that some files lack", [grid])
