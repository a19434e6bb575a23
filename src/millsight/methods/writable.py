"""State that kernels change in place."""

from typing import Any

import numpy as np


class Writable:
    """Keeps a dataclass's arrays writable through pickling. joblib hands its workers read-only memory maps."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, np.require(value, requirements=["C", "W"]) if isinstance(value, np.ndarray) else value)
