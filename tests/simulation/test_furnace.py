import pytest

from millsight.simulation.furnace import Fault, furnace


def change(fault):
    """Each tag's settled change, against the same disturbances without the fault."""
    difference = furnace(900, 0, (fault,)).drop("time") - furnace(900, 0).drop("time")
    assert not difference[: fault.row].to_numpy().any()
    return difference[-100:].mean().row(0, named=True)


def test_a_logged_offset_touches_one_tag():
    assert {tag: round(size, 1) for tag, size in change(Fault("offset", 3, 50, 5)).items() if size} == {
        "zone3 temp [°C]": 5
    }


def test_the_loop_hides_an_offset_that_it_reads():
    moved = change(Fault("offset", 3, 50, 5, in_loop=True))
    assert moved["zone3 temp [°C]"] == pytest.approx(0, abs=0.1)
    assert moved["zone3 gas flow [m³/h]"] < -1


def test_the_loop_reaches_a_new_set_point():
    assert change(Fault("set point", 2, 50, 10))["zone2 temp [°C]"] == pytest.approx(10, abs=0.1)


def test_a_stuck_thermocouple_repeats_until_the_fault_ends():
    values = furnace(300, 0, (Fault("stuck", 4, 100, end=200),))["zone4 temp [°C]"]
    assert values[100:200].n_unique() == 1 < values[200:].n_unique()
