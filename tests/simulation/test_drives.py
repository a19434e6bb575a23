import polars as pl
from scipy.stats import chi2_contingency, kruskal

from millsight.simulation.drives import FAULTS, LABEL, UNRELATED, drives


def test_is_seeded():
    assert drives(50, 1).equals(drives(50, 1))
    assert not drives(50, 1).equals(drives(50, 2))


def test_only_the_unrelated_columns_and_the_load_say_nothing_of_the_fault():
    frame = drives(3000).drop("work order")
    assert set(frame[LABEL]) == set(FAULTS)

    def p_value(name):
        if frame[name].dtype == pl.String:
            return chi2_contingency(
                frame.pivot(LABEL, index=name, values=LABEL, aggregate_function="len")[:, 1:]
            ).pvalue
        return kruskal(*(part[name].drop_nulls() for part in frame.partition_by(LABEL))).pvalue

    assert {name for name in frame.columns[:-1] if p_value(name) > 1e-4} == {*UNRELATED, "motor load [%]"}
