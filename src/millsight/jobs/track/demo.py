"""The finishing stand of the demo."""

from pathlib import Path

from millsight.jobs.shared.demo import Demo
from millsight.simulation.stand import DELAY, TARGET, stand
from millsight.tables.writer import write_csv

_ROWS, _LATER_ROWS = 6000, 1200


def prepare(data: Path) -> Demo:
    rows = stand(_ROWS + _LATER_ROWS)
    write_csv(rows[:_ROWS], data / "stand.csv")
    write_csv(rows[_ROWS:], data / "stand-next.csv")
    return Demo(
        [data / "stand.csv", "--target", TARGET, "--delay", str(DELAY)],
        f"The gauge reads {DELAY} rows late. The rolls wear, warm up and are changed, and a new product comes in the "
        "second half. The sensor should find a new regime, and halve the error of holding the last reading.",
        lambda result: (
            result["regimes_founded"] > 0 and result["validation"]["rmse"] < result["validation"]["rmse_last_value"] / 2
        ),
    )
