"""Is the furnace running normally, and if not, which tag moved?"""

from typing import TYPE_CHECKING, Literal, Unpack

from millsight.jobs.shared.options import JobOptions, Sources, job
from millsight.tables.options import Source

if TYPE_CHECKING:
    from millsight.jobs.shared.result import Result
    from millsight.jobs.shared.run import Run


@job
def monitor(
    run: "Run",
    data: Source,
    *,
    fault: Sources = (),
    check: Sources = (),
    time: str | None = None,
    running: str | None = None,
    confidence: float = 0.98,
    limits: Literal["held-out", "textbook"] | None = None,
    features: Literal["sfa", "pca"] = "sfa",
    lags: int = 0,
    interval: float | None = None,
    **options: Unpack[JobOptions],
) -> "Result":
    """Learn normal running, raise an alarm when it ends, and name the tag that moved.

    Parameters
    ----------
    data
        A period of normal running, with a row per instant and a column per tag.
    fault
        Record of a known fault, named by its file. FILE@161 says that the fault begins at row 161.
    check
        File to score and report on, of any size. FILE@161 also reports the share detected from that row.
    time
        Column of times, for finding gaps. By default the file's own.
    running
        Column that is 0 or false while the line stands, or COLUMN=VALUE for the value that means running.
    confidence
        Share of normal rows that raise no alarm.
    limits
        "held-out" limits keep the stated rate. "textbook" ones are the default only with --method paper.
    features
        Slow features, or the principal components that serve as a baseline.
    lags
        Earlier rows to set beside each row.
    interval
        Seconds from one row to the next, for a file without times.
    """
    from millsight.jobs.monitor.job import run_monitor
    from millsight.methods.monitoring.training import Settings

    limits = limits or ("textbook" if run.paper else "held-out")
    settings = Settings(features, confidence, limits, smoothing=1.0 if run.paper else None, lags=lags)
    return run_monitor(run, data, fault, check, time, running, interval, settings)
