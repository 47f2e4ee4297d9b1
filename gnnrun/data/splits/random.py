"""`split=random`: a random split in which every part has the same mix of classes."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Split, SplitResult
from gnnrun.data.splits.stratified import stratified_shuffle
from gnnrun.errors import InputError
from gnnrun.options import Share


@dataclass(frozen=True, kw_only=True)
class Random(Split):
    """The shares default to those that are usual for the items. If one is given, the others keep their proportion."""

    train: Share | None = None
    val: Share | None = None

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        train, val = self.shares(items)
        order = stratified_shuffle(items.pool, items, rng)
        # Rounding must not leave a later part empty.
        test_start = max(0, min(round((train + val) * len(order)), len(order) - 1))
        val_start = max(0, min(round(train * len(order)), test_start - 1))
        return SplitResult(Parts(*np.split(order, [val_start, test_start])))

    def shares(self, items: Items) -> tuple[float, float]:
        train = self.train
        val = self.val
        if train is None:
            rest = 1 - (items.usual_val if val is None else val)
            train = items.usual_train * rest / (1 - items.usual_val)
        if val is None:
            val = items.usual_val * (1 - train) / (1 - items.usual_train)
        if train + val >= 1:
            raise InputError(f"split.train={train} and split.val={val} leave nothing to test on. Lower one of them.")
        return train, val
