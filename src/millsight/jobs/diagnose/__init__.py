"""Which symptoms are worth measuring, and which fault is this?"""

from typing import TYPE_CHECKING, Unpack

from millsight.jobs.shared.options import JobOptions, job
from millsight.tables.options import Source

if TYPE_CHECKING:
    from millsight.jobs.shared.result import Result
    from millsight.jobs.shared.run import Run


@job
def diagnose(
    run: "Run", data: Source, *, label: str, group: str | None = None, **options: Unpack[JobOptions]
) -> "Result":
    """Find the symptoms worth measuring, and learn to name the fault from them.

    Parameters
    ----------
    data
        Past cases, one a row: their symptoms and the confirmed fault.
    label
        Column that names the fault.
    group
        Column that ties cases together, such as the incident or the machine. Validation never splits a group.
    """
    from millsight.jobs.diagnose.job import run_diagnose

    return run_diagnose(run, data, label, group)
