"""Run the jobs on a simulated mill, through the same command line as a user."""

import json
import os
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from millsight.cli import output as out
from millsight.errors import InputError, did_you_mean, listing
from millsight.files import replacing
from millsight.jobs.registry import JOBS
from millsight.jobs.shared.demo import Demo
from millsight.jobs.shared.progress import say
from millsight.methods.threads import parallel_iter
from millsight.report.blocks import Grid, Link, Page, Section
from millsight.report.render import render


def run_demo(folder: Path, only: list[str] | None) -> None:
    for name in only or ():
        if name not in JOBS:
            raise InputError(f"There is no job {name!r}. {did_you_mean(name, JOBS)}")
    _claim(folder)
    with replacing(folder / "index.html") as draft:
        names, runs = list(dict.fromkeys(only or JOBS)), {}
        say("Simulating a mill and running the jobs. The first demo also compiles them, which takes up to a minute.")
        for name, (said, section, found) in zip(names, parallel_iter(partial(_run_job, folder), names)):
            out.answer(f"\n{said.rstrip()}")
            runs[name] = section, found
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


def _run_job(folder: Path, name: str) -> tuple[str, Section, bool]:
    """In a process of its own, because compiling keeps a whole process to one core."""
    demo: Demo = import_module(f"millsight.jobs.{name}.demo").prepare(folder / "data")
    arguments = [name, *map(str, demo.arguments), "-o", str(folder / name)]
    line = " ".join(f'"{word}"' if set(word) & set(" []()&") else word for word in ["millsight", *arguments])
    command, environment = (
        [sys.executable, "-P", "-m", "millsight", *arguments],
        {**os.environ, "PYTHONIOENCODING": "utf-8"},
    )
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if done.returncode:
        out.tell(f"The demo stopped at: {line}\n{done.stderr.strip()}")
        sys.exit(done.returncode)
    summary = json.loads((folder / name / "result.json").read_text(encoding="utf-8"))
    found = demo.found(summary)
    rows: list[list[object]] = [
        ["Report", Link(f"Open the {name} report", f"{name}/report.html")],
        ["Planted", demo.planted],
        ["Found", found],
        ["Command", line],
    ]
    return f"> {line}\n{done.stdout}", Section(name, [" ".join(summary["answer"][:2]), Grid([], rows)]), found
