"""`split=scaffold`: molecules with the same core of rings stay in one part, and the rarest cores are tested on."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gnnrun.data.records import Collection, Parts, Record
from gnnrun.data.splits.split import Items, Split, SplitResult
from gnnrun.errors import InputError, counted
from gnnrun.options import Share


@dataclass(frozen=True, kw_only=True)
class ByScaffold(Split):
    """OGB's split (Hu et al. 2020). It draws nothing, so every seed has the same parts."""

    train: Share = 0.8
    val: Share = 0.1

    inductive: bool = field(default=False, init=False)  # It is no option here.

    def __post_init__(self) -> None:
        if self.train + self.val >= 1:
            raise InputError(
                f"split.train={self.train} and split.val={self.val} leave nothing to test on. Lower one of them."
            )

    def places_each_item(self, items: Items) -> bool:
        return True

    def further_evidence(self, record: Record) -> object:
        return record.file_order if isinstance(record, Collection) else None

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.molecules is None:
            raise InputError("split=scaffold needs molecules with their SMILES, as in dataset=smiles.")
        listed = items.in_file_order()
        pool = listed[np.isin(listed, items.pool)]
        scaffold, distinct = pd.factorize(items.molecules.scaffolds[pool])
        part = self._part_of_each(np.bincount(scaffold))[scaffold]
        result = SplitResult(Parts(pool[part == 0], pool[part == 1], pool[part == 2]))
        return result.with_note(f"Each of the {counted(len(distinct), 'scaffold')} is in one part only.")

    def _part_of_each(self, sizes: np.ndarray) -> np.ndarray:
        """0, 1 or 2 for scaffolds with these numbers of molecules, which are listed as the file first has them.

        The largest goes first, and of equal ones the last in the file. Each joins the first part that has room.
        """
        most_train = self.train * sizes.sum()
        most_train_and_val = (self.train + self.val) * sizes.sum()
        part = np.full(len(sizes), 2)
        num_train = 0
        num_val = 0
        for scaffold in np.argsort(sizes, kind="stable")[::-1]:
            size = sizes[scaffold]
            if num_train + size <= most_train:
                part[scaffold] = 0
                num_train += size
            elif num_train + num_val + size <= most_train_and_val:
                part[scaffold] = 1
                num_val += size
        return part
