"""LightGBM, called one way: silent, repeatable, and within the thread limit."""

from typing import Any

import lightgbm

from millsight.methods.arrays import Array, Floats
from millsight.methods.threads import thread_count


def boost(x: Floats, y: Array, rounds: int = 100, seed: int = 0, **parameters: Any) -> lightgbm.Booster:
    """Train with LightGBM's defaults, except for `parameters`."""
    fixed = {"verbose": -1, "deterministic": True, "force_col_wise": True, "seed": seed, "num_threads": thread_count()}
    return lightgbm.train(fixed | parameters, lightgbm.Dataset(x, y), rounds)
