"""The split that follows a file."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gnnrun.data.records import Collection, Network, Parts, Record
from gnnrun.data.splits.public import Public
from gnnrun.data.splits.split import Fold, Items, Split, SplitResult, among
from gnnrun.datasets.split_files.lists import read_lists
from gnnrun.datasets.split_files.table import read_parts_table
from gnnrun.errors import InputError, counted
from gnnrun.options import FilePath, Share
from gnnrun.tables.spelling import ColumnOption

LIST_SUFFIXES = (".npz", ".json")
PICKLE_SUFFIXES = (".pt", ".pth", ".pkl", ".pickle", ".npy")
"""An .npy file can hold three parts only as a pickle."""


@dataclass(frozen=True, kw_only=True)
class FromFile(Split):
    """`path` is a table of ids and parts, or an .npz or .json file with a list or a mask for each part.

    `id` and `column` name the table's columns. If the file has no validation part, a share `val` of training is one.
    """

    path: FilePath
    id: ColumnOption | None = None
    column: ColumnOption | None = None
    fold: Fold = 0
    val: Share | None = None

    def places_each_item(self, items: Items) -> bool:
        return True

    def further_evidence(self, record: Record) -> object:
        if not isinstance(record, Network | Collection):
            return None
        # The parts themselves, so that a file which is only saved again or sorted counts as unchanged.
        return self._read(record.ids, record.file_order)[0]

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.ids is None:
            raise InputError(
                "split=file divides nodes or whole graphs, which this task does not. Put the parts in a column of the "
                "data's own table, and name it with dataset.split or dataset.edge_split."
            )
        splits, notes = self._read(items.ids, items.file_order)
        labelled = among(splits, np.isin(np.arange(len(items.ids)), items.pool))
        result = Public(seed=self.seed, fold=self.fold, val=self.val).divide(replace(items, given=labelled), rng)
        result = replace(result, notes=(*notes, *result.notes))

        parts = result.parts
        num_in_none = len(items.pool) - len(parts.train) - len(parts.val) - len(parts.test)
        if num_in_none:
            return result.with_note(f"{Path(self.path).name} puts {counted(num_in_none, 'labelled item')} in no part.")
        return result

    def _read(self, ids: np.ndarray, file_order: np.ndarray | None) -> tuple[tuple[Parts, ...], list[str]]:
        """The file's splits, and notes on how it was read."""
        path = Path(self.path)
        rows = np.arange(len(ids)) if file_order is None else file_order
        if path.suffix.lower() in PICKLE_SUFFIXES:
            raise InputError(
                f"{path.name} is not opened, since a pickle can run code. Save its parts with "
                "numpy.savez('split.npz', train=..., val=..., test=...)."
            )
        if path.suffix.lower() not in LIST_SUFFIXES:
            return read_parts_table(path, ids, rows, self.id, self.column)
        if self.id is not None or self.column is not None:
            raise InputError(f"split.id and split.column are for tables, and {path.name} is none. Leave them out.")
        return read_lists(path, ids, rows)
