"""A fitted kernel machine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from millsight.methods.arrays import Floats, expect_shape
from millsight.methods.svr.kernels import Centres, Kernel
from millsight.methods.threads import blocks, parallel_map, serial_blas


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
        if len(parts := blocks(len(x), max(2**17 // len(self.centres), 32))) == 1:
            return self._predict(x)
        with serial_blas():
            return np.concatenate(parallel_map(lambda rows: self._predict(x[rows]), parts))

    def _predict(self, x: Floats) -> Floats:
        return self._laid_out.gram(self.gamma, x) @ self.coefficients + self.bias

    @cached_property
    def _laid_out(self) -> Centres:
        return Centres(self.kernel, self.centres)
