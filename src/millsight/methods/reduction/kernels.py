"""Sums over pairs of rows, for a table and for the table less each column in turn.

Tables come a column per row of the array, with NaN for gaps. Row `i` meets all later rows at once, so memory is O(n).
Leaving a column out takes its term off the pair's total. The C library's log would keep the loops from
vectorising, so it is a series here, good to about 1e-12.
"""

from functools import cache

import numpy as np

from millsight.methods.arrays import Floats
from millsight.methods.compiled import inlined, ordered_kernel, summing_kernel
from millsight.methods.exponential import LN2, decay

_ONE = 1023 << 52
_ROOT_HALF = 0x3FE6A09E667F3BCD
_LEAST_BITS, _MOST_BITS = _ONE - (160 << 52), _ONE + (12 << 52)  # outside these, a pair's entropy is below 1e-22
_SPARE_BITS = 46  # leaves 64 pieces to an octave


@inlined
def _x_log_x(x: float) -> float:
    """The logarithm comes out finite at zero, so the product is zero there."""
    bits = np.float64(x).view(np.int64)
    power = np.int32((bits - _ROOT_HALF) >> 32) >> 20
    mantissa = np.int64(bits - (np.int64(power) << 52)).view(np.float64)
    z = (mantissa - 1) / (mantissa + 1)
    s = z * z
    series = 2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11 + s * (2 / 13))))))
    return x * (np.int32(power) * LN2 + z * series)


@summing_kernel
def _entropy(alike: float, compared: float) -> float:
    share = alike / (compared if compared > 1.0 else 1.0)
    return -_x_log_x(share) - _x_log_x(abs(1 - share))


@inlined
def _less(total: float, gap: float) -> float:
    """A sum of squares less one term. What is left below rounding error is zero, as its root would not be small."""
    rest = total - (gap * gap if gap == gap else 0.0)
    return rest if rest > 4e-16 * total else 0.0


@inlined
def _distance(squares: float, count: float) -> float:
    return np.sqrt(squares / (count if count > 1.0 else 1.0))


@summing_kernel
def _compare_numbers(numbers: Floats, i: int) -> tuple[Floats, Floats]:
    """For each row after `i`: the sum of squared differences, and the columns that both rows have."""
    later = numbers.shape[1] - i - 1
    squares, counts = np.zeros(later), np.zeros(later)
    for k in range(len(numbers)):
        own, others = numbers[k, i], numbers[k, i + 1 :]
        for j in range(later):
            gap = own - others[j]
            squares[j] += gap * gap if gap == gap else 0.0
            counts[j] += 1.0 if gap == gap else 0.0
    return squares, counts


@summing_kernel
def distance_sums(numbers: Floats, complete: bool, start: int, stop: int) -> Floats:
    """Summed distances, and the pairs that have one, without each column and lastly with all."""
    width = len(numbers)
    sums = np.zeros((2, width + 1))
    for i in range(start, stop):
        squares, counts = _compare_numbers(numbers, i)
        for k in range(width + 1):
            # A gap in place of the row's own value leaves nothing out.
            own, others = numbers[k, i] if k < width else np.nan, numbers[k % width, i + 1 :]
            total = pairs = 0.0
            if complete and k < width and width > 1:
                for j in range(len(others)):
                    total += np.sqrt(_less(squares[j], own - others[j]))
                total, pairs = total / np.sqrt(width - 1.0), float(len(others))
            else:
                for j in range(len(others)):
                    gap = own - others[j]
                    count = counts[j] - (1.0 if gap == gap else 0.0)
                    total += _distance(_less(squares[j], gap), count)
                    pairs += 1.0 if count > 0 else 0.0
            sums[0, k] += total
            sums[1, k] += pairs
    return sums


@cache
def entropy_table() -> Floats:
    """A pair's entropy against q, the square of its exponent, as five terms of a quartic for q's leading bits."""
    bits = np.arange(_LEAST_BITS, _MOST_BITS + 1, 1 << _SPARE_BITS)
    nodes = (1 + np.cos(np.pi * (np.arange(5) + 0.5) / 5)) / 2
    t = np.sqrt((bits[:, None] + (nodes * 2**_SPARE_BITS).astype(np.int64)).view(np.float64))
    entropies = t * np.exp(-t) + np.expm1(-t) * np.log(-np.expm1(-t))
    return np.polynomial.polynomial.polyfit(nodes, entropies.T, 4).T.ravel()


@ordered_kernel
def plain_entropy_sums(numbers: Floats, rates: Floats, table: Floats, start: int, stop: int) -> Floats:
    """`entropy_sums` for two or more numbers with no gaps and no categories, where it depends on the distance alone.

    The sum keeps its order so that it does not vectorise: gathers from the table are slower than plain loads.
    """
    width = len(numbers)
    sums = np.zeros(width + 1)
    a, b, c, d, e = table, table[1:], table[2:], table[3:], table[4:]
    pieces, shares = np.empty(numbers.shape[1], np.uint64), np.empty(numbers.shape[1])
    for i in range(start, stop):
        squares, _ = _compare_numbers(numbers, i)
        for k in range(width + 1):
            own, others = numbers[k, i] if k < width else np.nan, numbers[k % width, i + 1 :]
            factor = rates[k] ** 2 / (width - 1 if k < width else width)
            for j in range(len(others)):
                bits = int(np.float64(factor * _less(squares[j], own - others[j])).view(np.int64))
                bits = min(max(bits, _LEAST_BITS), _MOST_BITS) - _LEAST_BITS
                mantissa = (bits & ((1 << _SPARE_BITS) - 1)) << (52 - _SPARE_BITS)
                pieces[j], shares[j] = 5 * (bits >> _SPARE_BITS), np.int64(_ONE | mantissa).view(np.float64) - 1
            total = 0.0
            for j in range(len(others)):
                at, x = pieces[j], shares[j]
                total += a[at] + x * (b[at] + x * (c[at] + x * (d[at] + x * e[at])))
            sums[k] += total
    return sums


@summing_kernel
def entropy_sums(numbers: Floats, codes: Floats, rates: Floats, start: int, stop: int) -> Floats:
    """Entropy in nats without each number, then without each category, and lastly with all."""
    width = len(numbers)
    sums = np.zeros(width + len(codes) + 1)
    for i in range(start, stop):
        squares, counts = _compare_numbers(numbers, i)
        later = len(squares)
        equal, shared, alike, compared = np.zeros(later), np.zeros(later), np.zeros(later), np.empty(later)
        for k in range(len(codes)):
            own, others = codes[k, i], codes[k, i + 1 :]
            for j in range(later):
                gap = own - others[j]
                equal[j] += 1.0 if gap == 0 else 0.0
                shared[j] += 1.0 if gap == gap else 0.0
        for k in range(width + 1 if width else 0):
            own, others, rate = numbers[k, i] if k < width else np.nan, numbers[k % width, i + 1 :], rates[k]
            for j in range(later):
                gap = own - others[j]
                compared[j] = counts[j] - (1.0 if gap == gap else 0.0)
                alike[j] = rate * _distance(_less(squares[j], gap), compared[j])
            for j in range(later):
                alike[j] = compared[j] * decay(alike[j])
            if k < width:
                total = 0.0
                for j in range(later):
                    total += _entropy(alike[j] + equal[j], compared[j] + shared[j])
                sums[k] += total
        for j in range(later):
            alike[j] += equal[j]
            shared[j] += counts[j]
        _add_categories(codes, i, alike, shared, sums[width:])
    return sums


@summing_kernel
def _add_categories(codes: Floats, i: int, alike: Floats, compared: Floats, sums: Floats) -> None:
    """Whichever category is left out, a pair loses a match, a mismatch or nothing: three entropies serve for all."""
    later = len(alike)
    whole, less_match, less_mismatch = np.empty(later), np.empty(later), np.empty(later)
    for loss, fewer, out in ((0.0, 0.0, whole), (1.0, 1.0, less_match), (0.0, 1.0, less_mismatch)):
        for j in range(later):
            out[j] = _entropy(abs(alike[j] - loss), compared[j] - fewer)
    for k in range(len(codes)):
        own, others = codes[k, i], codes[k, i + 1 :]
        total = 0.0
        for j in range(later):
            gap, same, different, absent = own - others[j], less_match[j], less_mismatch[j], whole[j]
            total += same if gap == 0 else different if gap == gap else absent
        sums[k] += total
    sums[len(codes)] += whole.sum()
