"""A small table with known effects: `heat` rows share a chemistry, and `tension` acts as a U."""

import numpy as np
import polars as pl


def coils(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    heat = np.arange(rows) // 4
    grade = rng.integers(0, 3, rows)[heat]
    carbon = rng.normal(0.1, 0.02, rows)[heat].round(4)
    temperature, tension = rng.normal(850, 20, rows).round(1), rng.uniform(-1, 1, rows).round(3)
    strength = 300 + 30 * grade + 900 * (carbon - 0.1) - 0.6 * (temperature - 850) + 40 * tension**2
    return pl.DataFrame(
        {
            "coil": [f"C{index:05d}" for index in range(rows)],
            "heat": [f"H{index:04d}" for index in heat],
            "time": np.datetime64("2026-03-13", "ms") + np.arange(rows) * np.timedelta64(1, "h"),
            "grade": np.array(["A", "B", "C"])[grade],
            "carbon": carbon,
            "temperature [°C]": temperature,
            "tension": tension,
            **{f"noise {k}": rng.normal(size=rows).round(3) for k in range(3)},
            "yield": (strength + rng.normal(size=rows) * np.where(grade == 2, 9, 3)).round(1),
            "elongation": (60 - 0.08 * strength + rng.normal(0, 0.5, rows)).round(2),
        }
    )


TARGETS = ["yield", "elongation"]
SPEC = pl.DataFrame({"grade": ["A", "B", "C"], "yield min": [300, 330, 360], "Yield max": [340, None, 400]})
