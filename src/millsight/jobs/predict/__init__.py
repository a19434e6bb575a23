"""Which parameters set the properties, and what will this coil test at?"""

from typing import TYPE_CHECKING, Unpack

from millsight.jobs.shared.options import JobOptions, Names, as_list, job
from millsight.tables.options import Source

if TYPE_CHECKING:
    from millsight.jobs.shared.result import Result
    from millsight.jobs.shared.run import Run


@job
def predict(
    run: "Run",
    data: Source,
    *,
    target: Names,
    group: str | None = None,
    time: str | None = None,
    expert: Names = (),
    spec: Source | None = None,
    grade: str | None = None,
    **options: Unpack[JobOptions],
) -> "Result":
    """Rank the parameters that set product quality, and fit a validated model of it.

    Parameters
    ----------
    data
        Table with a row per coil.
    target
        Column to predict. Repeat the option for several.
    group
        Column, such as the heat, whose rows stay together in validation. Found from the data by default.
    time
        Column of times. Validation then predicts later rows from earlier ones.
    expert
        Parameter on an expert's list, which is compared with the selected ones. Repeat the option for several.
    spec
        Table of limits: a row per grade, with columns such as "yield min" and "yield max".
    grade
        Column that holds the grade. Found by default.
    """
    from millsight.jobs.predict.job import run_predict
    from millsight.jobs.predict.problem import pose_problem

    return run_predict(run, pose_problem(run, data, as_list(target), group, time, as_list(expert), spec, grade))
