"""From a file's entries, each of which puts an item in a part, to a split."""

import numpy as np
import pandas as pd

from gnnrun.data.records import PARTS, Parts
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.splits import NO_PART, parts_of


class KnownIds:
    """Numbers the distinct ids of the data. Several items may share one, as rows with the same SMILES do."""

    def __init__(self, ids: np.ndarray) -> None:
        self.of_items, self.names = pd.factorize(ids)

    def find(self, wanted: pd.Series) -> np.ndarray:
        """The number of each id, or -1 if the data has no such id."""
        return cells.positions_of(wanted, pd.Series(self.names, dtype="str"))


def place(entries: np.ndarray, parts: np.ndarray, names: np.ndarray, source: str) -> np.ndarray:
    """The part of each of `names`, where the one at `entries[i]` is put in `parts[i]`."""
    is_placed = parts != NO_PART
    entries = entries[is_placed]
    parts = parts[is_placed]
    placed = np.full(len(names), NO_PART)
    placed[entries] = parts
    clashes = np.flatnonzero(placed[entries] != parts)
    if len(clashes):
        entry = entries[clashes[0]]
        first, second = sorted((parts[clashes[0]], placed[entry]))
        count = len(np.unique(entries[clashes]))
        raise InputError(
            f"{source} puts {names[entry]!r} in both {PARTS[first]} and {PARTS[second]}. Keep each item in one part."
            + (f" ({count:,} items are in two.)" if count > 1 else "")
        )
    return placed


def in_data_order(parts_of_rows: np.ndarray, rows: np.ndarray) -> Parts:
    """`rows` are the items in the order of the data's file."""
    codes = np.empty_like(parts_of_rows)
    codes[rows] = parts_of_rows
    return parts_of(codes)
