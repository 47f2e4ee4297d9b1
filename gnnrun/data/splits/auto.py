"""`split=auto`: the split that comes with the data, or else a random one."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.splits.public import Public
from gnnrun.data.splits.random import Random
from gnnrun.data.splits.split import Fold, Items, Split, SplitResult
from gnnrun.options import Share


@dataclass(frozen=True, kw_only=True)
class Auto(Split):
    fold: Fold = 0
    train: Share | None = None
    val: Share | None = None

    reads_given = True
    adapts = True

    def places_each_item(self, items: Items) -> bool:
        return bool(items.given)

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.given:
            result = Public(seed=self.seed, fold=self.fold, val=self.val).divide(items, rng)
            return result.with_unused("the data has its own split; add split=random", "split.train")
        result = Random(seed=self.seed, train=self.train, val=self.val).divide(items, rng)
        return result.with_unused("the data has no splits of its own; add split=kfold", "split.fold")
