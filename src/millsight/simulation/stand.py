"""The last finishing stand of a hot strip mill, and the thickness gauge some metres after it."""

import numpy as np
import polars as pl

TARGET = "thickness [mm]"
DELAY = 10  # rows that the strip takes from the stand to the gauge

# Exit thickness in mm, width in mm, hardness against mild steel, speed in m/s, entry temperature in °C.
_PRODUCTS = np.array(
    [
        [2.0, 1050, 1.00, 10.5, 885],
        [2.75, 1250, 1.10, 8.5, 895],
        [4.0, 1500, 0.95, 6.0, 910],
        [3.2, 1100, 1.40, 7.0, 870],
    ]
)
_ROWS_PER_COIL = 120
_COILS_PER_ORDER = 3
_COILS_PER_ROLL_SET = 40
_ROLL_RADIUS = 330.0


def stand(rows: int = 6000, seed: int = 0) -> pl.DataFrame:
    """Simulate the stand's signals twice a second, with each gauge reading on the row that caused it.

    Thickness follows the gauge-meter equation: the gap, plus the stretch of the housing under the force. What no tag
    shows is added to it: wear opens the gap until the rolls are changed, their thermal crown closes it, and the oil
    film follows the speed. The last product is first rolled after half of the rows.

    >>> stand(500).shape
    (500, 9)
    """
    random = np.random.default_rng(seed)
    row = np.arange(rows)
    coil, along = row // _ROWS_PER_COIL, row % _ROWS_PER_COIL / _ROWS_PER_COIL
    aim, width, hardness, speed, temperature = _PRODUCTS[_schedule(rows, random)].T

    def per_coil(spread: float) -> np.ndarray:
        return random.normal(0, spread, coil[-1] + 1)[coil]

    speed = speed * (0.85 + 0.3 * along + per_coil(0.02))
    skid_marks = 6 * np.sin(2 * np.pi * (4 * along + per_coil(1)))
    temperature = temperature - 18 * along + skid_marks + per_coil(7) + _wander(rows, 2, 20, random)
    entry = aim * (1.16 + per_coil(0.006) + _wander(rows, 0.005, 8, random))
    bending = 600 + per_coil(80) + _wander(rows, 40, 30, random)
    tension = 14 + _wander(rows, 1.5, 6, random)
    hardness = hardness * (1 + per_coil(0.03))
    resistance = 0.25 * hardness * np.exp((885 - temperature) / 260) * (speed / 8) ** 0.12 - tension / 2000

    def force_at(thickness: np.ndarray) -> np.ndarray:
        contact = np.sqrt(_ROLL_RADIUS * np.maximum(entry - thickness, 0.01))
        return resistance * width * contact * (0.8 + 0.45 * contact / (entry + thickness))

    def stretch(force: np.ndarray) -> np.ndarray:
        return (force + 0.4 * bending) / (4600 + 0.7 * width) + 0.25 * (1 - np.exp(-force / 3000))

    gap = aim - stretch(force_at(aim)) + per_coil(0.03) + _wander(rows, 0.03, 12, random)
    unseen = _roll_state(row) - 0.06 * speed / (speed + 8) + 0.004 * np.sin(1.9 * row)
    thickness = aim
    for _ in range(60):  # the strip's plastic curve meets the housing's elastic one
        thickness = thickness + 0.15 * (gap + unseen + stretch(force_at(thickness)) - thickness)

    def read(values: np.ndarray, noise: float, decimals: int) -> np.ndarray:
        return np.round(values + random.normal(0, noise, rows), decimals)

    return pl.DataFrame(
        {
            "time": np.datetime64("2025-03-03T06:00", "ms") + row * np.timedelta64(500, "ms"),
            "roll gap [mm]": read(gap, 0.001, 4),
            "roll force [kN]": read(force_at(thickness), 15, 0),
            "speed [m/s]": read(speed, 0.01, 3),
            "entry thickness [mm]": read(entry, 0.008, 3),
            "entry temperature [°C]": read(temperature, 2, 1),
            "bending force [kN]": read(bending, 4, 0),
            "width [mm]": read(width, 1, 0),
            TARGET: read(thickness, 0.003, 4),
        }
    )


def _schedule(rows: int, random: np.random.Generator) -> np.ndarray:
    """The product of each row."""
    order = np.arange(rows) // (_ROWS_PER_COIL * _COILS_PER_ORDER)
    products = [0]
    for number in range(1, order[-1] + 1):
        known = len(_PRODUCTS) - (number <= order[-1] // 2)
        products.append((products[-1] + int(random.integers(1, known))) % known)
    return np.array(products)[order]


def _roll_state(row: np.ndarray) -> np.ndarray:
    """Wear less thermal crown, in mm of gap. The rolls also cool between coils, and warm again along each."""
    coils = row / _ROWS_PER_COIL % _COILS_PER_ROLL_SET
    return 0.005 * coils - 0.12 * (1 - np.exp(-coils / 6)) - 0.015 * (1 - np.exp(-3 * (coils % 1)))


def _wander(rows: int, spread: float, memory: float, random: np.random.Generator) -> np.ndarray:
    """Noise that forgets over `memory` rows."""
    weights = np.exp(-np.arange(6 * memory) / memory)
    shocks = random.normal(0, spread / np.linalg.norm(weights), rows + len(weights) - 1)
    return np.convolve(shocks, weights, "valid")
