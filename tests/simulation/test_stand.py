import numpy as np

from millsight.simulation.stand import TARGET, stand


def test_is_seeded():
    assert stand(300, 1).equals(stand(300, 1))
    assert not stand(300, 1).equals(stand(300, 2))


def test_a_new_product_comes_only_in_the_second_half():
    new = np.flatnonzero((stand()["width [mm]"] - 1100).abs() < 10)
    assert len(new) and new[0] >= 3000


def test_the_gauge_meter_equation_leaves_the_drift_of_the_rolls():
    rows = stand()
    gap, force, _, _, _, bending, width, thickness = rows.drop("time").to_numpy().T
    left = thickness - gap - (force + 0.4 * bending) / (4600 + 0.7 * width) - 0.25 * (1 - np.exp(-force / 3000))
    by_coil = left.reshape(-1, 120).mean(axis=1)
    assert rows.columns[-1] == TARGET
    assert by_coil[8] < by_coil[0] - 0.03  # the crown grows
    assert by_coil[39] > by_coil[8] + 0.08  # then wear wins
    assert abs(by_coil[40] - by_coil[0]) < 0.015  # until the rolls are changed
