"""Run the jobs on a simulated mill, through the same command line as a user."""

import json
from importlib import import_module
from pathlib import Path

from millsight.cli import output as out
from millsight.cli.app import dispatch
from millsight.errors import InputError, did_you_mean, listing
from millsight.files import replacing
from millsight.jobs.registry import JOBS
from millsight.jobs.shared.demo import Demo
from millsight.report.blocks import Grid, Link, Page, Section
from millsight.report.render import render


def run_demo(folder: Path, only: list[str] | None) -> None:
    for name in only or ():
        if name not in JOBS:
            raise InputError(f"There is no job {name!r}. {did_you_mean(name, JOBS)}")
    _claim(folder)
    with replacing(folder / "index.html") as draft:
        runs = {name: _run_job(name, folder) for name in only or JOBS}
        missed = [name for name, (_, found) in runs.items() if not found]
        answer = [
            f"What was planted was missed by {listing(missed)}." if missed else "Each job found what was planted.",
            "These reports come from a simulated mill, so the right answers are known. Each job read files in the "
            "folder 'data', with the command shown. Try the same on your own exports.",
        ]
        sections = [section for section, _ in runs.values()]
        draft.write_text(render(Page("Demo", answer, sections)), encoding="utf-8")
    out.answer(f"\nOpen {folder / 'index.html'}")


def _claim(folder: Path) -> None:
    """The demo's files have everyday names, so it must not write among a user's own."""
    label = folder / "data" / "SIMULATED.txt"
    taken = [folder / name for name in ("data", "index.html", *JOBS) if (folder / name).exists()]
    if taken and not label.exists():
        raise InputError(
            f"{taken[0]} is not from an earlier demo, and could be overwritten. Give a new folder with -o."
        )
    with replacing(label) as draft:
        draft.write_text("`millsight demo` simulated the files here, and replaces them each time.\n", encoding="utf-8")


def _run_job(name: str, folder: Path) -> tuple[Section, bool]:
    demo: Demo = import_module(f"millsight.jobs.{name}.demo").prepare(folder / "data")
    arguments = [name, *map(str, demo.arguments), "-o", str(folder / name)]
    line = " ".join(f'"{word}"' if set(word) & set(" []()&") else word for word in ["millsight", *arguments])
    out.answer(f"\n> {line}")
    dispatch(arguments)
    summary = json.loads((folder / name / "result.json").read_text(encoding="utf-8"))
    found = demo.found(summary)
    rows: list[list[object]] = [
        ["Report", Link(f"Open the {name} report", f"{name}/report.html")],
        ["Planted", demo.planted],
        ["Found", found],
        ["Command", line],
    ]
    return Section(name, [" ".join(summary["answer"][:2]), Grid([], rows)]), found
