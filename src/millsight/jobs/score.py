"""Apply a saved model to a file of any size."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Unpack

import polars as pl

from millsight.errors import InputError
from millsight.files import replacing
from millsight.jobs.registry import load
from millsight.jobs.shared.order import stream_batches
from millsight.jobs.shared.progress import counting
from millsight.tables.options import ReadOptions
from millsight.tables.writer import write_csv

_NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".json", ".millsight")


def score_file(
    model_path: Path,
    data: Path,
    output: Path,
    update: bool,
    note: Callable[[str], None],
    **options: Unpack[ReadOptions],
) -> int:
    """Stream `data` through the model into `output`, and return the number of rows."""
    if output.resolve() in (data.resolve(), model_path.resolve()):
        raise InputError(f"The output would replace the input {output}. Choose another with -o.")
    if output.is_dir() or output.suffix.lower() in _NOT_TEXT:
        raise InputError(f"score writes one CSV file, so -o cannot be {output}. Give a name such as scores.csv.")
    if data.suffix.lower() == ".millsight":
        raise InputError(f"{data} is a model. Name the model first, then the file to score.")
    model = load(model_path)
    state = model.new_state()
    if update:
        model.with_state(state)  # a model that cannot learn refuses before the work
    rows, notes = 0, dict[str, None]()

    def batches() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for table in counting(stream_batches(data, None if state is None else model.time, **options), "Scoring"):
            notes.update(dict.fromkeys(table.notes))
            rows += len(table)
            yield model.score_table(table, state, notes.setdefault)

    with replacing(output) as draft:
        write_csv(batches(), draft)
    if update:
        model.with_state(state).save(model_path)
    for text in notes:
        note(text)
    return rows
