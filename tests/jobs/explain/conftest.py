import pytest

import millsight
from millsight.simulation.hot_strip import TARGET, hot_strip


@pytest.fixture(scope="session")
def mill():
    """F3's tension over the first 8% narrows the head."""
    return hot_strip(90, "tension", samples=200)


@pytest.fixture(scope="session")
def explain(mill):
    """Explain the head width from the finisher, or from other `traces` and `coils`."""

    def call(traces=None, coils=mill.coils, **options):
        traces = {"finisher": mill.stations["finisher"]} if traces is None else traces
        options = {"target": TARGET, "speed": "speed", "guide": "temperature"} | options
        return millsight.explain(coils, traces=traces, **options)

    return call


@pytest.fixture(scope="session")
def plain(explain):
    return explain()


@pytest.fixture(scope="session")
def write_coil_files(mill):
    def write(folder, pattern="{}.parquet", coils=None):
        for (coil,), part in list(mill.stations["finisher"].partition_by("coil", as_dict=True).items())[:coils]:
            path = folder / pattern.format(coil)
            path.parent.mkdir(parents=True, exist_ok=True)
            part.drop("coil").write_csv(path) if path.suffix == ".csv" else part.drop("coil").write_parquet(path)
        return folder

    return write
