"""LAPACK's Cholesky factorisation, called without the GIL, which SciPy's Python wrappers hold."""

import ctypes
from collections.abc import Callable

import numpy as np
from numba.extending import get_cython_function_address

from millsight.methods.arrays import Array, Floats


def factorise(system: Array, ridge: Floats | float) -> Callable[[Floats], Floats]:
    """Overwrite the symmetric `system`, plus `ridge` on its diagonal, and return a function that solves with it."""
    system = np.ascontiguousarray(system)
    system.flat[:: len(system) + 1] += ridge
    size, prefix = len(system), "s" if system.dtype == np.float32 else "d"
    failed = ctypes.c_int()
    _call("lapack", f"{prefix}potrf", b"L", size, system, size, ctypes.byref(failed))
    if failed.value:
        raise np.linalg.LinAlgError("the kernel matrix is singular at this precision: lower C")

    def solve(right: Floats) -> Floats:
        columns = np.array(right.T, system.dtype, order="C")
        for column in columns:  # for a few columns this is quicker than potrs
            for transposed in (b"N", b"T"):
                _call("blas", f"{prefix}trsv", b"L", transposed, b"N", size, system, size, column, 1)
        return columns.T.astype(np.float64)

    return solve


def _call(library: str, routine: str, *arguments: object) -> None:
    """Fortran takes every argument by address."""
    addresses = [
        ctypes.byref(ctypes.c_int(value)) if isinstance(value, int) else getattr(value, "ctypes", value)
        for value in arguments
    ]
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", routine)
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arguments))(address)(*addresses)
