"""What is the thickness now, before the gauge or lab says so?"""

from typing import TYPE_CHECKING, Literal, Unpack

from millsight.jobs.shared.options import JobOptions, job
from millsight.tables.options import Source

if TYPE_CHECKING:
    from millsight.jobs.shared.result import Result
    from millsight.jobs.shared.run import Run


@job
def track(
    run: "Run",
    data: Source,
    *,
    target: str,
    delay: int | str = 1,
    target_at: Literal["cause", "arrival"] = "cause",
    warmup: int | None = None,
    time: str | None = None,
    **options: Unpack[JobOptions],
) -> "Result":
    """Predict a value that is measured late, with a model that keeps learning.

    Parameters
    ----------
    data
        Rows in time order: the process signals, and the measurement wherever there is one.
    target
        Column of the measurement. A blank is a row that was not measured.
    delay
        How long after its row a measurement is first known: a number of rows, or a duration such as 90s, 20min or 1h.
    target_at
        "cause" if a measurement stands on the row that it describes; "arrival" if on the row when it became known.
    warmup
        Number of first rows that choose the settings and get no prediction. By default a quarter of the rows, or
        fewer if they hold 20,000 measurements.
    time
        Column of times. By default the file's own.
    """
    from millsight.jobs.track.job import run_track

    return run_track(run, data, target, delay, target_at == "arrival", warmup, time)
