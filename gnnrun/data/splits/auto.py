"""`split=auto`: the split that comes with the data, or else one by time or at random."""

from dataclasses import dataclass, replace

import numpy as np

from gnnrun.data.history import Regime
from gnnrun.data.splits.in_time import USUAL_TRAIN, USUAL_VAL
from gnnrun.data.splits.public import Public
from gnnrun.data.splits.random import Random
from gnnrun.data.splits.split import Fold, Items, Split, SplitResult
from gnnrun.data.splits.time import ByTime
from gnnrun.options import Share


@dataclass(frozen=True, kw_only=True)
class Auto(Split):
    fold: Fold = 0
    train: Share | None = None
    val: Share | None = None
    history: Regime = "rolling"

    reads_given = True
    adapts = True

    def places_each_item(self, items: Items) -> bool:
        return bool(items.given)

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.given:
            result = Public(seed=self.seed, fold=self.fold, val=self.val).divide(items, rng)
            return result.with_unused("the data has its own split; add split=random", "split.train")
        at_random = Random(seed=self.seed, train=self.train, val=self.val)
        if items.times is not None:
            train, val = at_random.shares(replace(items, usual_train=USUAL_TRAIN, usual_val=USUAL_VAL))
            result = ByTime(seed=self.seed, test=1 - train - val, val=val / (train + val)).divide(items, rng)
            return result.with_unused("data with times has one split", "split.fold")
        result = at_random.divide(items, rng)
        return result.with_unused("the data has no splits of its own; add split=kfold", "split.fold")
