"""A fixed number of training items from each class."""

from typing import Any

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.random import Random
from gnnrun.data.splits.split import Items, Split
from gnnrun.data.splits.stratified import ranks_in_class
from gnnrun.errors import InputError, counted
from gnnrun.options import Count


class PerClass(Split):
    def __init__(self, *, train: Count = 20, val: Count = 30, **split: Any) -> None:
        super().__init__(**split)
        self.train, self.val = train, val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if items.classes is None:
            # A data set may have picked this split for its own task. If the user did, it is refused as idle.
            self.idle |= dict.fromkeys(("split", "split.train", "split.val"), "it needs classes; use split=random")
            self.notes.append("These items have no classes, so they are split at random.")
            return Random(seed=self.seed).divide(items, rng)
        rows = rng.permutation(items.pool)
        rank, size = ranks_in_class(items.strata(rows))
        if size.min() <= self.train + self.val:
            raise InputError(
                f"The smallest class has {counted(size.min(), 'item')}, too few for split.train={self.train} and "
                f"split.val={self.val} a class. Lower them, or use split=random."
            )
        stage = np.digitize(rank, [self.train, self.train + self.val])
        return Parts(*(rows[stage == index] for index in range(3)))
