"""The split that comes with the data."""

from typing import Any

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Fold, Items, Split, fold_number
from gnnrun.data.splits.stratified import hold_out
from gnnrun.errors import InputError
from gnnrun.options import Share


class Public(Split):
    reads_given = True

    def __init__(self, *, fold: Fold = 0, val: Share | None = None, **split: Any) -> None:
        super().__init__(**split)
        self.fold, self.val = fold, val

    def divides_rows(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if not items.given:
            raise InputError("This data comes with no split for this task. Use split=random or split=kfold.")
        self.folds = len(items.given)
        parts = items.given[fold_number(self.fold, self.folds)]
        if self.folds > 1 and self.fold != "all":
            self.notes.append(f"The data comes with {self.folds} splits. split.fold=all runs each of them.")
        if len(parts.val):
            self.idle["split.val"] = "the data has its own validation part; add split=random"
            return parts
        share = self.val or items.shares[1]
        self.notes.append(f"The given split has no validation part, so {share:.0%} of training is used.")
        if items.timeline is not None:  # Windows need rows that follow one another.
            cut = len(parts.train) - round(share * len(parts.train))
            return Parts(parts.train[:cut], parts.train[cut:], parts.test)
        groups = np.arange(len(parts.train)) if items.groups is None else items.groups[parts.train]
        leaders = hold_out(parts.train[np.unique(groups, return_index=True)[1]], items, share, rng)[1]
        held = np.isin(groups, groups[np.isin(parts.train, leaders)])
        return Parts(parts.train[~held], parts.train[held], parts.test)
