"""Which signal goes with a defect, and where on the strip."""

from typing import TYPE_CHECKING, Unpack

from millsight.jobs.shared.options import JobOptions, Names, Sources, as_list, job
from millsight.tables.options import Source

if TYPE_CHECKING:
    from millsight.jobs.shared.result import Result
    from millsight.jobs.shared.run import Run


@job
def explain(
    run: "Run",
    data: Source,
    *,
    target: str,
    id: str | None = None,
    within: Names = (),
    group: str | None = None,
    traces: Sources = (),
    time: Names = (),
    speed: Names = (),
    guide: Names = (),
    reversed: Names = (),
    zone: str | tuple[float, float] | None = None,
    **options: Unpack[JobOptions],
) -> "Result":
    """Find the signals that go with a defect, and where on the strip.

    Parameters
    ----------
    data
        Table with a row per coil.
    target
        What to explain: a column of the coil table, or a tag of a station (STATION=COL if several have it).
    id
        Column that names the coil, in the table and in the traces. Found by default.
    within
        Compare only coils that share this column, such as the grade. By default, any category that explains much.
    group
        Column whose coils are not independent, such as the heat or the day.
    traces
        A station's signals: one long file, a folder with a file per coil, or a partitioned Parquet set.
    time
        Time column of the traces, as COL or STATION=COL. Found by default.
    speed
        Strip speed, as COL or STATION=COL. It turns time into position.
    guide
        Tag whose shape marks places on the strip, such as a temperature with skid marks, as COL or STATION=COL.
    reversed
        Station that sees the tail first.
    zone
        Search only FROM:TO, in fractions from the head (0:0.1) or in metres (0:30m).
    """
    from millsight.jobs.explain.job import run_explain
    from millsight.jobs.explain.request import Request, parse_zone, station_sources

    roles: dict[str, list[str]] = {"time": as_list(time), "speed": as_list(speed), "guide": as_list(guide)}
    request = Request(
        target, id, as_list(within), group, station_sources(traces), roles, as_list(reversed), parse_zone(zone)
    )
    return run_explain(run, data, request)
