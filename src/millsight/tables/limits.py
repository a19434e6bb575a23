"""How large an input may be. Each limit is far above real use, and is checked before the memory is asked for."""

from millsight.errors import InputError

COLUMNS = 20_000
CELLS = 1_000_000_000
LINE_BYTES = 16_000_000
SHEET_CELLS = 100_000_000
WORKBOOK_BYTES = 2_000_000_000


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table that would not fit in memory."""
    if columns > COLUMNS:
        raise InputError(f"{source} has {columns:,} columns, and the limit is {COLUMNS:,}. Export fewer tags.")
    if rows * columns > CELLS:
        size = f"about {rows * columns:,} cells, and the limit is {CELLS:,}"
        raise InputError(f"{source} has {size}. Export a shorter period or fewer tags.")
