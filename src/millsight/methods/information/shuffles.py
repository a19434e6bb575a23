"""Permutations of whole coils, or of whole groups of them, and halves for resampling."""

import numpy as np

from millsight.methods.arrays import Flags, Indices, Ints

_FEWEST_ALIKE = 8


def shuffles(strata: Ints, groups: Ints, count: int, rng: np.random.Generator) -> Indices:
    """For each of `count` draws, the coil whose target each coil takes. The first draw changes nothing.

    A group takes its targets from one other group of its stratum; groups that span strata swap among themselves.
    Groups of one size swap exactly. Where a size is rare, near sizes swap too, and the giver's coils are cut short or
    used again, so that what a group has in common stays in one piece. `groups` are numbered from 0 without holes.

    >>> shuffles(np.array([0, 0, 0, 0, 1]), np.array([0, 0, 1, 1, 2]), 2, np.random.default_rng(3)).tolist()
    [[0, 1, 2, 3, 4], [2, 3, 0, 1, 4]]
    """
    sizes = np.bincount(groups)
    homes = np.zeros(len(sizes), np.int64)
    homes[groups] = strata
    homes[groups[homes[groups] != strata]] = -1
    givers = np.tile(np.arange(len(sizes), dtype=np.int32), (count, 1))
    for pool in _pools(homes, sizes):
        givers[1:, pool] = rng.permuted(givers[1:, pool], axis=1)
    return _donors(groups, givers)


def rotations(groups: Ints, count: int, rng: np.random.Generator) -> Indices:
    """As `shuffles`, for groups numbered in the order of time: the whole sequence is shifted round, or also reversed.

    Neighbours stay neighbours, so slow drift is as likely to line up by chance in a draw as in the data. There are at
    most twice as many draws as groups.

    >>> rotations(np.arange(4), 3, np.random.default_rng(0)).tolist()
    [[0, 1, 2, 3], [3, 0, 1, 2], [1, 0, 3, 2]]
    """
    size = int(groups.max()) + 1
    backwards, shifts = np.divmod(np.r_[0, 1 + rng.permutation(2 * size - 1)[: count - 1]].astype(np.int32), size)
    return _donors(groups, (shifts[:, None] + (1 - 2 * backwards[:, None]) * np.arange(size, dtype=np.int32)) % size)


def _donors(groups: Ints, givers: Indices) -> Indices:
    members, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    place = np.argsort(members) - starts[groups]
    donors = np.empty((len(givers), len(groups)), np.int32)
    for donor, giver in zip(donors, givers):
        own = giver[groups]
        donor[:] = members[starts[own] + place % sizes[own]]
    return donors


def _pools(homes: Ints, sizes: Ints) -> list[Ints]:
    """The sets of groups that may swap."""
    order = np.lexsort((sizes, homes))
    pools = []
    for home in np.split(order, np.flatnonzero(np.diff(homes[order])) + 1):
        cuts = [0]
        for cut in (np.flatnonzero(np.diff(sizes[home])) + 1).tolist():
            if min(cut - cuts[-1], len(home) - cut) >= _FEWEST_ALIKE:
                cuts.append(cut)
        pools += np.split(home, cuts[1:])
    return pools


def halves(groups: Ints, count: int, rng: np.random.Generator) -> Flags:
    """For each of `count` draws, the coils of a random half of the groups."""
    return rng.permuted(np.tile(np.arange(groups.max() + 1) % 2 == 0, (count, 1)), axis=1)[:, groups]
