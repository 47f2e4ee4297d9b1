"""`split=per_class`: a fixed number of items from each class train and validate, and the rest test."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.random import Random
from gnnrun.data.splits.split import Items, Split, SplitResult
from gnnrun.data.splits.stratified import ranks_in_class
from gnnrun.errors import InputError, counted
from gnnrun.options import Count


@dataclass(frozen=True, kw_only=True)
class PerClass(Split):
    train: Count = 20
    val: Count = 30

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.classes is None:
            # A data set may have picked this split for its own task. If the user did, it is refused as unused.
            result = Random(seed=self.seed).divide(items, rng)
            result = result.with_unused("it needs classes; use split=random", "split", "split.train", "split.val")
            return result.with_note("These items have no classes, so they are split at random.")

        pool = rng.permutation(items.pool)
        rank, class_size = ranks_in_class(items.strata(pool))
        if class_size.min() <= self.train + self.val:
            raise InputError(
                f"The smallest class has {counted(class_size.min(), 'item')}, too few for split.train={self.train} and "
                f"split.val={self.val} a class. Lower them, or use split=random."
            )
        part = np.digitize(rank, [self.train, self.train + self.val])
        return SplitResult(Parts(pool[part == 0], pool[part == 1], pool[part == 2]))
