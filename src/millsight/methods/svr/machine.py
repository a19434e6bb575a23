"""A fitted kernel machine."""

from dataclasses import dataclass

import numpy as np

from millsight.methods.arrays import Floats, expect_shape
from millsight.methods.svr.kernels import Kernel, gram
from millsight.methods.threads import blocks


@dataclass
class Machine:
    """``kernel(x, centres) @ coefficients + bias``"""

    kernel: Kernel
    gamma: float
    centres: Floats
    coefficients: Floats
    bias: Floats

    def __post_init__(self) -> None:
        (count, _), (outputs,) = self.centres.shape, self.bias.shape
        expect_shape(self.coefficients, max(count, 1), outputs)

    def predict(self, x: Floats) -> Floats:
        expect_shape(x, len(x), self.centres.shape[1])
        parts = blocks(len(x), 2**22 // len(self.centres))
        return (
            np.vstack([gram(self.kernel, self.gamma, x[p], self.centres) @ self.coefficients for p in parts])
            + self.bias
        )
