import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from millsight.methods.warping.cells import moments, overlaps


@given(st.lists(st.integers(0, 40), min_size=1, max_size=4), st.integers(1, 8))
def test_equals_a_table_of_overlaps(sizes, runs):
    rng, cells, bounds = np.random.default_rng(sizes), 2 * runs, np.cumsum([0, *sizes])
    low, high = np.vstack([np.sort(rng.uniform(-0.2, 1.2, 2 * size)).reshape(-1, 2) for size in sizes]).T.copy()
    rows, values = rng.permutation(bounds[-1]), rng.normal(1000, 1, bounds[-1])
    values[::7] = np.nan
    means, spreads = moments(values, *overlaps(rows, low, high, bounds, cells), 2)

    def naive(strip, start, stop):
        part = slice(bounds[strip], bounds[strip + 1])
        own, weights = values[rows[part]], (np.minimum(high[part], stop) - np.maximum(low[part], start)).clip(min=0)
        own, weights = own[own == own], weights[own == own]
        if not weights.any():
            return np.nan, np.nan
        mean = np.average(own, weights=weights)
        return mean, np.average((own - mean) ** 2, weights=weights) ** 0.5

    for found, count, moment in ((means, cells, 0), (spreads, runs, 1)):
        expected = [naive(s, k / count, (k + 1) / count)[moment] for s in range(len(sizes)) for k in range(count)]
        assert found == pytest.approx(expected, abs=1e-4, nan_ok=True)
