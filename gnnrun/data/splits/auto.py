"""The data's own split, or else a random one."""

from typing import Any

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.public import Public
from gnnrun.data.splits.random import Random
from gnnrun.data.splits.split import Fold, Items


class Auto(Random):
    """The split that comes with the data, or else a random one."""

    adapts = True
    reads_given = True

    def __init__(self, *, fold: Fold = 0, **random: Any) -> None:
        super().__init__(**random)
        self.fold = fold

    def divides_rows(self, items: Items) -> bool:
        return bool(items.given)

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if not items.given:
            self.idle["split.fold"] = "the data has no splits of its own; add split=kfold"
            return super().divide(items, rng)
        public = Public(fold=self.fold, val=self.val, seed=self.seed)
        parts = public.divide(items, rng)
        self.folds = public.folds
        self.notes += public.notes
        self.idle |= public.idle | {"split.train": "the data has its own split; add split=random"}
        return parts
