"""LightGBM, called one way: silent, repeatable, and within the thread limit."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from millsight.methods.arrays import Array, Floats
from millsight.methods.threads import thread_count

if TYPE_CHECKING:
    from lightgbm import Booster


def boost(x: Floats, y: Array, rounds: int = 100, seed: int = 0, **parameters: Any) -> "Booster":
    """Train with LightGBM's defaults, except for `parameters`."""
    return boost_each(x, [y], rounds, seed, **parameters)[0]


def boost_each(x: Floats, targets: Iterable[Array], rounds: int, seed: int, **parameters: Any) -> list["Booster"]:
    """A booster for each target, binning the inputs once. Rows whose target is NaN are left out."""
    import lightgbm  # takes over a second, in which the other threads go on working

    fixed = {"verbose": -1, "deterministic": True, "force_col_wise": True, "seed": seed, "num_threads": thread_count()}
    data = lightgbm.Dataset(x, params=fixed | parameters).construct()
    boosters = []
    for target in targets:
        known = np.flatnonzero(~np.isnan(target))
        rows = data.subset(known.tolist()).construct() if 0 < len(known) < len(target) else data
        rows.set_label(target[known] if len(known) else np.zeros(len(target)))
        boosters.append(lightgbm.train(fixed | parameters, rows, rounds, keep_training_booster=True))
    return boosters
