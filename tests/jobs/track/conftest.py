import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import millsight


@pytest.fixture(scope="session")
def plant():
    """Make a stream whose target `y` follows three slow inputs, with noise of 0.1."""

    def make(rows=1200, seed=0):
        random = np.random.default_rng(seed)
        a, b, c = lfilter([0.44], [1, -0.9], random.normal(size=(3, rows)))
        y = 50 + 2 * a + 0.5 * np.sin(1.5 * b) + random.normal(0, 0.1, rows)
        times = np.datetime64("2025-01-01T00:00", "ms") + np.arange(rows) * np.timedelta64(10, "s")
        return pl.DataFrame({"time": times, "a": a, "b": b, "c": c, "y": y})

    return make


@pytest.fixture(scope="session")
def track():
    def run(frame, **options):
        return millsight.track(frame, **{"target": "y", "delay": 5, "warmup": 300, **options})

    return run


@pytest.fixture(scope="session")
def predicted(track):
    def run(frame, **options):
        return track(frame, **options).tables["predictions"].select("y_pred", "y_low", "y_high").to_numpy()

    return run
