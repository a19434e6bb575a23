"""The search for each row's nearest unit.

Rows lie across the vector lanes, in tiles. Four units and four columns are taken together, which makes sixteen
multiplications for every twelve trips to memory. Units and columns are padded to multiples of four.
"""

import numpy as np

from millsight.methods.arrays import Floats, Ints, Singles
from millsight.methods.compiled import inlined, kernel, summing_kernel

TILE = 128


@kernel
def tiled(X: Floats, centre: Floats, scale: float) -> Singles:
    """Centred, scaled rows as (tile, column, row in tile), bounded so that float32 cannot overflow."""
    rows, width = X.shape
    tiles = np.zeros((-(-rows // TILE), -(-width // 4) * 4, TILE), np.float32)
    for i in range(rows):
        for k in range(width):
            tiles[i // TILE, k, i % TILE] = min(max((X[i, k] - centre[k]) * scale, -1e15), 1e15)
    return tiles


@inlined
def _four(units: Singles, u: int, k: int) -> tuple[float, float, float, float]:
    return units[u, k], units[u, k + 1], units[u, k + 2], units[u, k + 3]


@inlined
def _less_dot(total: float, w: tuple[float, float, float, float], x: tuple[float, float, float, float]) -> float:
    return total - w[0] * x[0] - w[1] * x[1] - w[2] * x[2] - w[3] * x[3]


@summing_kernel
def nearest_units(tiles: Singles, units: Singles, half_norms: Singles) -> Ints:
    """The unit with the least |w|² / 2 - w·x, and so the least distance. The first wins a tie."""
    found = np.empty(len(tiles) * TILE, np.int64)
    scores, least, best = np.empty(4 * TILE, np.float32), np.empty(TILE, np.float32), np.empty(TILE, np.int32)
    for t in range(len(tiles)):
        least[:] = np.inf
        best[:] = 0
        tile = tiles[t].reshape(-1)
        for u in range(0, len(units), 4):
            for v in range(4):
                start = half_norms[u + v]
                for r in range(TILE):
                    scores[v * TILE + r] = start
            for k in range(0, units.shape[1], 4):
                a, b, c, d = _four(units, u, k), _four(units, u + 1, k), _four(units, u + 2, k), _four(units, u + 3, k)
                part = tile[k * TILE :]
                for r in range(TILE):
                    x = part[r], part[TILE + r], part[2 * TILE + r], part[3 * TILE + r]
                    scores[r] = _less_dot(scores[r], a, x)
                    scores[TILE + r] = _less_dot(scores[TILE + r], b, x)
                    scores[2 * TILE + r] = _less_dot(scores[2 * TILE + r], c, x)
                    scores[3 * TILE + r] = _less_dot(scores[3 * TILE + r], d, x)
            for v in range(4):
                for r in range(TILE):
                    score, so_far, holder = scores[v * TILE + r], least[r], best[r]
                    best[r] = np.int32(u + v) if score < so_far else holder
                    least[r] = score if score < so_far else so_far
        for r in range(TILE):
            found[t * TILE + r] = best[r]
    return found


@kernel
def unit_sums(X: Floats, found: Ints, count: int) -> Floats:
    """The sum of each unit's rows, with their number in a last column."""
    width = X.shape[1]
    sums = np.zeros((count, width + 1))
    for i in range(len(X)):
        row, total = X[i], sums[found[i]]
        for k in range(width):
            total[k] += row[k]
        total[width] += 1
    return sums
