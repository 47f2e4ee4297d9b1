"""The split of a refit, which holds nothing out. It is no choice of `split=`, since it leaves nothing to score."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Split, SplitResult


@dataclass(frozen=True, kw_only=True)
class AllForTraining(Split):
    """Every item trains, even one that the run's own split has in no part."""

    def places_each_item(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        nothing = items.pool[:0]
        return SplitResult(Parts(items.pool, val=nothing, test=nothing))

    def __call__(self, items: Items) -> SplitResult:
        """With one part there are no groups to keep together, and the others are meant to be empty."""
        return self.divide(items, np.random.default_rng(self.seed))
