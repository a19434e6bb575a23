"""What each command does with its arguments."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Unpack

from cyclopts import Parameter

import millsight
from millsight.cli import output as out
from millsight.cli.signatures import command
from millsight.errors import counted
from millsight.files import check_folder
from millsight.tables.options import ReadOptions

Folder = Annotated[Path | None, Parameter(alias="-o", help="Folder for the results. By default millsight-COMMAND.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON, and nothing else.")]
Config = Annotated[Path | None, Parameter(help="TOML file of these options. The command line overrides it.")]


def job_command(name: str) -> Callable[..., None]:
    function = getattr(millsight, name)

    def action(*args: Any, output: Folder = None, json: Json = False, config: Config = None, **options: Any) -> None:
        folder = output or Path(f"millsight-{name}")
        check_folder(folder, name)
        result = function(*args, **options)
        result.save(folder)
        for text in result.summary["notes"]:
            out.note(text)
        if json:
            out.print_json(result.summary)
        else:
            out.answer(f"{result!r}\nReport: {folder / 'report.html'}")

    return command(action, function)


def inspect_command() -> Callable[..., None]:
    def action(*args: Any, json: Json = False, **options: Any) -> None:
        inspection = millsight.inspect(*args, **options)
        if json:
            out.print_json(inspection.summary)
        else:
            from rich.console import Console

            inspection.show(Console())

    return command(action, millsight.inspect)


def score(
    model: Path,
    file: Path,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    update: bool = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Apply a saved model to a file: one row out for each row in.

    Parameters
    ----------
    model
        The model.millsight that a job wrote.
    file
        The rows to score. Columns are matched by name.
    output
        The CSV file to write.
    update
        Write what a track model has learned back into its file.
    """
    from millsight.jobs.score import score_file

    rows = score_file(model, file, output, update, out.note, **options)
    out.answer(f"Scored {counted(rows, 'row')}: {output}")


def demo(*, output: Folder = None, only: list[str] | None = None) -> None:
    """Simulate a mill, run every job on its files, and write one index page.

    Parameters
    ----------
    only
        Run just this job.
    """
    from millsight.cli.demo import run_demo

    run_demo(output or Path("millsight-demo"), only)
