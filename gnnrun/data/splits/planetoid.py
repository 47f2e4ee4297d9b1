"""`split=planetoid`: a random split with the sizes of the citation benchmarks' own."""

from dataclasses import dataclass

import numpy as np
import torch

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Split, SplitResult
from gnnrun.errors import InputError, counted
from gnnrun.options import Count


@dataclass(frozen=True, kw_only=True)
class PlanetoidSizes(Split):
    """`train` items of each class train. Of the others, `val` validate and `test` are tested on.

    It shuffles with torch, in the order that the scripts of papers do, so that their seed gives their split.
    """

    train: Count = 20
    val: Count = 500
    test: Count = 1000

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.classes is None:
            raise InputError("split=planetoid does not suit these items: it needs classes. Use split=random.")
        generator = torch.Generator().manual_seed(self.seed)

        def shuffled(values: np.ndarray) -> np.ndarray:
            return values[torch.randperm(len(values), generator=generator).numpy()]

        classes = items.classes[items.pool]
        by_class = [shuffled(items.pool[classes == code]) for code in np.unique(classes)]
        train = np.concatenate([members[: self.train] for members in by_class])
        others = shuffled(np.concatenate([members[self.train :] for members in by_class]))

        smallest = min(map(len, by_class))
        if smallest < self.train:
            raise InputError(
                f"The smallest class has {counted(smallest, 'item')}, too few for split.train={self.train}. Lower it."
            )
        if len(others) < self.val + self.test:
            raise InputError(
                f"Training leaves {counted(len(others), 'item')}, too few for split.val={self.val} and "
                f"split.test={self.test}. Lower them."
            )
        parts = Parts(train, others[: self.val], others[self.val : self.val + self.test])
        return SplitResult(parts, was_drawn=True)
