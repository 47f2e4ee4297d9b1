"""`split=kfold`: cross-validation."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Fold, Items, Split, SplitResult, fold_number
from gnnrun.data.splits.stratified import hold_out
from gnnrun.errors import InputError
from gnnrun.options import Share


@dataclass(frozen=True, kw_only=True)
class KFold(Split):
    """Each fold is the test part once. Validation is a share `val` of the rest."""

    folds: Annotated[int, Field(ge=2)] = 10
    fold: Fold = "all"
    val: Share = 0.1

    def __post_init__(self) -> None:
        fold_number(self.fold, self.folds)  # A fold that is not there is refused before any data is read.

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if self.folds > len(items.pool):
            raise InputError(
                f"split.folds={self.folds} is more than the {len(items.pool)} labelled items or groups. Lower it."
            )
        # Dealt out like cards, one class after another, so that each fold has the same mix.
        pool = rng.permutation(items.pool)
        pool = pool[np.argsort(items.strata(pool), kind="stable")]
        is_tested = np.arange(len(pool)) % self.folds == fold_number(self.fold, self.folds)
        train, val = hold_out(pool[~is_tested], items, self.val, rng)
        return SplitResult(Parts(train, val, pool[is_tested]), self.folds)
