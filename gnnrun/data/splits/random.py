"""A stratified random split."""

from typing import Any

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Split
from gnnrun.data.splits.stratified import interleaved
from gnnrun.errors import InputError
from gnnrun.options import Share


class Random(Split):
    def __init__(self, *, train: Share | None = None, val: Share | None = None, **split: Any) -> None:
        super().__init__(**split)
        self.train, self.val = train, val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        order = interleaved(items.pool, items, rng)
        # If only one share is given, the other two keep their proportion.
        usual_train, usual_val = items.shares
        train = self.train or usual_train * (1 - (self.val or usual_val)) / (1 - usual_val)
        val = self.val or usual_val * (1 - train) / (1 - usual_train)
        if train + val >= 1:
            raise InputError(f"split.train={train} and split.val={val} leave nothing to test on. Lower one of them.")
        tested = min(round((train + val) * len(order)), len(order) - 1)
        return Parts(*np.split(order, [max(0, min(round(train * len(order)), tested - 1)), max(0, tested)]))
