"""One run of a job: its settings, what it read, and what it has to tell the user."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl

from millsight.errors import InputError
from millsight.jobs.shared.model import Model
from millsight.jobs.shared.options import as_list
from millsight.jobs.shared.progress import announcing_compilation, counting
from millsight.jobs.shared.result import Result, jsonable
from millsight.jobs.shared.workers import Spread, workers
from millsight.methods.threads import thread_limit
from millsight.report.blocks import Block, Grid, Page, Section
from millsight.tables.options import ReadOptions, Source
from millsight.tables.reader import read_table
from millsight.tables.table import Table
from millsight.version import __version__

T = TypeVar("T")
R = TypeVar("R")


class Run:
    def __init__(self, job: str, options: Mapping[str, Any], spread: Spread) -> None:
        self.job = job
        self.options = options
        self.ignore: list[str] = as_list(options["ignore"])
        self.paper: bool = options["method"] == "paper"
        self.seed: int = int(options["seed"])
        self.reading = cast(ReadOptions, {name: options[name] for name in ReadOptions.__annotations__})
        self.inputs: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self.left_out: dict[str, str] = {}
        self._paths: list[Path] = []
        self._spread = spread

    def read(self, source: Source) -> Table:
        table = read_table(source, **self.reading)
        self.record(source, table.source, table.sha256, len(table), table.notes)
        return table

    def record(self, source: Source, name: str, sha256: str | None, rows: int, notes: Iterable[str] = ()) -> None:
        """List an input in the result. `read` does so itself; this is for one that is streamed."""
        self.inputs.append({"name": name, "sha256": sha256, "rows": rows})
        if isinstance(source, str | PathLike):
            self._paths.append(Path(source).resolve())
        for note in notes:
            if note not in self.notes:  # as was said of the first file
                self.note(note if len(self.inputs) == 1 else f"{name}: {note}")

    def note(self, text: str) -> None:
        """Tell the user of a decision, in a full sentence."""
        if text not in self.notes:
            self.notes.append(text)

    def set_aside(self, name: str, reason: str) -> None:
        """Record that a column, tag or file was not used."""
        self.left_out.setdefault(name, reason)

    def each(self, function: Callable[[T], R], items: Iterable[T], label: str) -> Iterator[R]:
        """Yield ``function(item)`` in order, from the thread pool or the cluster, with progress.

        Each call gets one thread. For a cluster, `function` and the items must pickle, and must not hold the run:
        use a module's function, or a `functools.partial` of one.
        """
        tasks = list(items)
        return counting(self._spread(function, tasks), label, len(tasks))

    def map(self, function: Callable[[T], R], items: Iterable[T], label: str) -> list[R]:
        return list(self.each(function, items, label))

    def finish(
        self, findings: dict[str, Any], page: Page, tables: dict[str, pl.DataFrame], model: Model | None = None
    ) -> Result:
        """Add what every result has to a job's own findings and page. `tables` are named without ``.csv``."""
        options = {name: value for name, value in self.options.items() if name not in ("cluster", "jobs")}
        origin = jsonable({"job": self.job, "version": __version__, "inputs": self.inputs, "options": options})
        if model is not None:
            model.origin = origin
        told = {
            "answer": page.answer,
            "warnings": page.warnings,
            "notes": self.notes,
            "set_aside": [{"name": name, "reason": reason} for name, reason in self.left_out.items()],
        }
        names = [entry["name"] for entry in self.inputs]
        subtitle = f"{self.job} · {', '.join(names[:4])}{' and more' * (len(names) > 4)}"
        page = replace(page, subtitle=subtitle, sections=[*page.sections, self._closing(origin["options"])])
        return Result(origin | jsonable(told | findings), page, tables, model, self._paths)

    def _closing(self, options: dict[str, Any]) -> Section:
        blocks: list[Block] = []
        if self.left_out:
            blocks.append(Grid(["Set aside", "Why"], list(self.left_out.items())))
        if self.notes:
            blocks.append(Grid(["Notes"], [[note] for note in self.notes], shown=25))
        rows = [[entry["name"], entry["rows"], (entry["sha256"] or "–")[:16]] for entry in self.inputs]
        given = [
            f"{name} = {', '.join(map(str, as_list(value)))}"
            for name, value in list(options.items())[1:]
            if value not in (None, [])
        ]
        blocks += [Grid(["Input", "Rows", "SHA-256 begins"], rows), f"Options: {'; '.join(given)}."]
        return Section("What was read and set aside", blocks)


@contextmanager
def start_run(job: str, options: Mapping[str, Any]) -> Iterator[Run]:
    seed, jobs = options["seed"], options["jobs"]
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**31:
        raise InputError(f"--seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
    if jobs is not None and not (isinstance(jobs, Integral) and (int(jobs) > 0 or jobs == -1)):
        raise InputError(f"--jobs must be 1 or more, not {jobs!r}. Leave it out to use every core.")
    with thread_limit(options["jobs"]), announcing_compilation(), workers(options["cluster"]) as spread:
        yield Run(job, options, spread)
