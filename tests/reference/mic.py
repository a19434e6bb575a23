"""ApproxMaxMI as published, with nothing skipped."""

from collections import Counter
from functools import cache
from itertools import groupby
from math import log


def equipartition(sizes, parts):
    """The part of each run of tied points."""
    part, filled, left, labels = 0, 0, sum(sizes), []
    share = left / parts
    for size in sizes:
        if filled and abs(filled + size - share) >= abs(filled - share):
            part, filled = part + 1, 0
            share = left / (parts - part)
        labels.append(part)
        filled, left = filled + size, left - size
    return labels


def entropy(counts):
    total = sum(counts.values())
    return -sum(count / total * log(count / total) for count in counts.values())


def superclumps(x, rows, most):
    """The rows of the points in each superclump."""
    runs = [[row for value, row in zip(x, rows) if value == level] for level in sorted(set(x))]
    keyed = [(run[0] if len(set(run)) == 1 else -1 - place, run) for place, run in enumerate(runs)]
    clumps = join(keyed)
    if len(clumps) > most:
        return join(zip(equipartition([len(clump) for clump in clumps], most), clumps))
    return clumps


def join(keyed):
    return [[row for _, run in group for row in run] for _, group in groupby(keyed, key=lambda pair: pair[0])]


def best_information(clumps, most_columns):
    n = sum(map(len, clumps))

    @cache
    def cost(start, end):
        points = [row for clump in clumps[start:end] for row in clump]
        return len(points) / n * entropy(Counter(points))

    @cache
    def least(end, columns):
        if columns == 1:
            return cost(0, end)
        return min([cost(0, end)] + [least(cut, columns - 1) + cost(cut, end) for cut in range(1, end)])

    return {columns: cost(0, len(clumps)) - least(len(clumps), columns) for columns in range(2, most_columns + 1)}


def mic(x, y, alpha=0.6, c=15, estimator="approx"):
    cells, best = max(len(x) ** alpha, 4), 0.0
    for across, up in ((x, y), (y, x)):
        levels, sizes = zip(*sorted(Counter(up).items()))
        for wanted in range(2, int(cells / 2) + 1):
            row_of = dict(zip(levels, equipartition(sizes, wanted)))
            formed, most = len(set(row_of.values())), int(cells / wanted)
            clumps = superclumps(across, [row_of[value] for value in up], max(int(c * most), 1))
            scores = best_information(clumps, min(most, wanted) if estimator == "e" else most)
            if formed > 1:
                best = max(best, *(value / log(min(columns, formed)) for columns, value in scores.items()))
    return best
