"""Cutting the coils into batches, each of which a worker can read by itself."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from millsight.jobs.explain.inventory import Inventory
from millsight.jobs.explain.pieces import CHUNK_VALUES, Kept, Piece, Samples, read_pieces
from millsight.jobs.explain.stations import Station
from millsight.jobs.explain.store import Store
from millsight.methods.arrays import Ints
from millsight.tables.options import ReadOptions

MOST_COILS = 128


@dataclass
class Batch:
    """`coils` are rising rows of the coil table, and `pieces` are listed by station."""

    coils: Ints
    pieces: dict[str, list[Piece]]


def plan_batches(
    stations: list[Station],
    reading: ReadOptions,
    inventories: dict[str, Inventory],
    widths: dict[str, int],
    coils: int,
    store: Store,
) -> list[Batch]:
    """`widths` counts each station's columns."""
    batch_of = _assign(inventories, widths, coils)
    batches = [
        Batch(own, {name: [] for name in widths}) for number, own in _split(np.arange(coils), batch_of) if number >= 0
    ]
    for station in stations:
        inventory, chunk_rows = inventories[station.name], CHUNK_VALUES // widths[station.name]
        for piece in inventory.pieces:
            shares = [
                (number, replace(piece, runs=runs)) for number, runs in _split(piece.runs, batch_of[piece.runs[:, 0]])
            ]
            if _scattered([share for _, share in shares], chunk_rows):
                shares = []
                for _, runs in _split(piece.runs, piece.runs[:, 1] // chunk_rows):
                    samples = read_pieces([replace(piece, runs=runs)], station, reading, inventory.failures)
                    shares += _dealt_out(samples, batch_of, store) if samples else []
            for number, share in shares:
                batches[number].pieces[station.name].append(share)
    return batches


def _assign(inventories: dict[str, Inventory], widths: dict[str, int], coils: int) -> Ints:
    """Each coil's batch, or -1 if it has no trace. A batch holds about `CHUNK_VALUES` values."""
    sizes = {name: np.zeros(coils) for name in widths}
    for name, inventory in inventories.items():
        for piece in inventory.pieces:
            np.add.at(sizes[name], piece.runs[:, 0], (piece.runs[:, 2] + 1) * widths[name])
    largest, total = max(sizes, key=lambda name: sizes[name].sum()), np.sum(list(sizes.values()), axis=0)
    order = _reading_order(inventories[largest].pieces, coils)
    batch_of, number, load, members = np.full(coils, -1), 0, 0.0, 0
    for coil in order[total[order] > 0]:
        if members == MOST_COILS or (members and load + total[coil] > CHUNK_VALUES):
            number, load, members = number + 1, 0.0, 0
        batch_of[coil], load, members = number, load + total[coil], members + 1
    return batch_of


def _reading_order(pieces: list[Piece], coils: int) -> Ints:
    """The order in which the coils are stored, if each lies in about one run, and else that of the coil table."""
    runs = np.concatenate([*(piece.runs[:, 0] for piece in pieces if not piece.whole), np.arange(coils)])
    return runs[np.sort(np.unique(runs, return_index=True)[1])] if len(runs) <= 3 * coils else np.arange(coils)


def _scattered(shares: list[Piece], chunk_rows: int) -> bool:
    """Whether the batches would read far more of a piece than they need. It is then read once, and dealt out."""
    spans = [share.runs[-1, 1:].sum() - share.runs[0, 1] for share in shares]
    needed = sum(share.runs[:, 2].sum() for share in shares)
    if isinstance(shares[0].origin, Kept):  # it can only be loaded whole
        return len(shares) > 3
    return not shares[0].whole and (sum(spans) > 3 * needed or max(spans) > 3 * chunk_rows)


def _dealt_out(samples: Samples, batch_of: Ints, store: Store) -> Iterator[tuple[int, Piece]]:
    by_coil = np.argsort(samples.coil, kind="stable")
    for number, rows in _split(by_coil, batch_of[samples.coil[by_coil]]):
        runs = np.column_stack(np.unique(samples.coil[rows], return_index=True, return_counts=True))
        yield number, Piece(Kept.of(store, samples.frame[rows], samples.units), runs)


def _split(rows: Ints, keys: Ints) -> Iterator[tuple[int, Ints]]:
    """The rows of each key, in their order."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(rows[order], starts[1:]))
