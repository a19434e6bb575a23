"""The exponential as a series, because a call to the C library's would keep a loop from vectorising.

This is the one helper that kernels take from another file. numba's cache does not notice a change here, so after one,
delete the ``__pycache__`` folders.
"""

import numpy as np

from millsight.methods.compiled import inlined

LN2 = 0.6931471805599453
_ONE = 1023 << 52


@inlined
def decay(t: float) -> float:
    """exp(-t), to within 1e-15, for t from 0 up. NaN counts as infinite.

    >>> round(decay(LN2), 12), decay(0.0), decay(np.inf) < 1e-100
    (0.5, 1.0, True)
    """
    t = t if t < 300.0 else 300.0  # products of smaller results would be subnormal, and slow
    halvings = np.int32(t * (1 / LN2) + 0.5)
    r = halvings * LN2 - t
    s = r * r
    even = 1 + s * (1 / 2 + s * (1 / 24 + s * (1 / 720 + s * (1 / 40320 + s * (1 / 3628800 + s * (1 / 479001600))))))
    odd = 1 + s * (1 / 6 + s * (1 / 120 + s * (1 / 5040 + s * (1 / 362880 + s * (1 / 39916800)))))
    return (even + r * odd) * np.int64(_ONE - (np.int64(halvings) << 52)).view(np.float64)
