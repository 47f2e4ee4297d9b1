"""Cross-validation."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Fold, Items, Split, fold_number
from gnnrun.data.splits.stratified import hold_out
from gnnrun.errors import InputError
from gnnrun.options import Share


class KFold(Split):
    """Each fold is the test part once. Validation is a share of the rest."""

    def __init__(
        self,
        *,
        folds: Annotated[int, Field(ge=2)] = 10,
        fold: Fold = "all",
        val: Share = 0.1,
        **split: Any,
    ) -> None:
        super().__init__(**split)
        self.folds, self.fold, self.val = folds, fold_number(fold, folds), val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if self.folds > len(items.pool):
            raise InputError(
                f"split.folds={self.folds} is more than the {len(items.pool)} labelled items or groups. Lower it."
            )
        rows = rng.permutation(items.pool)
        rows = rows[np.argsort(items.strata(rows), kind="stable")]
        tested = np.arange(len(rows)) % self.folds == self.fold
        return Parts(*hold_out(rows[~tested], items, self.val, rng), rows[tested])
