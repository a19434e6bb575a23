"""What every job returns."""

import html
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from millsight.errors import InputError
from millsight.files import check_folder, replacing
from millsight.jobs.shared.model import Model
from millsight.report.blocks import Page
from millsight.tables.writer import write_csv


@dataclass(repr=False)
class Result:
    """
    Attributes
    ----------
    summary
        What ``result.json`` holds.
    tables
        The CSV files, as Polars frames.
    model
        The fitted model, whose `score` applies it to new rows. None for `explain`.
    """

    summary: dict[str, Any]
    page: Page
    tables: dict[str, pl.DataFrame]
    model: Model | None
    sources: Sequence[Path] = ()

    def html(self) -> str:
        """The report."""
        from millsight.report.render import render

        return render(self.page)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the report, ``result.json``, the tables and the model. No file is replaced until all are written."""
        folder = Path(folder)
        check_folder(folder, self.summary["job"])
        with ExitStack() as stack:

            def draft(name: str) -> Path:
                if (folder / name).resolve() in self.sources:
                    raise InputError(f"The output would replace the input {folder / name}. Choose another with -o.")
                return stack.enter_context(replacing(folder / name))

            draft("result.json").write_text(json.dumps(self.summary, ensure_ascii=False, indent=2), "utf-8", "replace")
            draft("report.html").write_text(self.html(), "utf-8", "replace")
            for name, frame in self.tables.items():
                write_csv(frame, draft(f"{name}.csv"))
            if self.model is not None:
                self.model.save(draft("model.millsight"))
        return folder

    def __repr__(self) -> str:
        return "\n".join([*self.page.answer, *self.page.warnings])

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" width="100%" height="800" srcdoc="{html.escape(self.html())}"></iframe>'
        )


def jsonable(value: Any) -> Any:
    """Strict JSON values: NaN and infinity become null.

    >>> jsonable({"a": np.array([1.5, np.nan]), "b": (Path("x"),)})
    {'a': [1.5, None], 'b': ['x']}
    """
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.astype("M8[us]").tolist() if value.dtype.kind == "M" else value.tolist())
    if is_dataclass(value) and not isinstance(value, type):
        return jsonable(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return "a data frame" if hasattr(type(value), "columns") else str(value)
