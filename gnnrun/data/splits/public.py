"""`split=public`: the split that comes with the data."""

from dataclasses import dataclass, replace

import numpy as np

from gnnrun.data.history import Regime
from gnnrun.data.records import Parts
from gnnrun.data.splits.in_time import last_share
from gnnrun.data.splits.split import Fold, Items, Split, SplitResult, fold_number
from gnnrun.data.splits.stratified import hold_out
from gnnrun.errors import InputError
from gnnrun.options import Share


@dataclass(frozen=True, kw_only=True)
class Public(Split):
    """If it has no validation part, a share `val` of its training part becomes one."""

    fold: Fold = 0
    val: Share | None = None
    history: Regime = "rolling"

    reads_given = True

    def places_each_item(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        num_folds = len(items.given)
        if not num_folds:
            others = "split=random or split=kfold" if items.timeline is None and items.times is None else "split=time"
            raise InputError(f"This data comes with no split for this task. Use {others}.")
        result = SplitResult(items.given[fold_number(self.fold, num_folds)], num_folds)
        if num_folds > 1 and self.fold != "all":
            result = result.with_note(f"The data comes with {num_folds} splits. split.fold=all runs each of them.")
        if len(result.parts.val):
            return result.with_unused("the data has its own validation part; add split=random", "split.val")

        share = items.usual_val if self.val is None else self.val
        train, val = _validation_from(result.parts.train, items, share, rng)
        result = replace(result, parts=Parts(train, val, result.parts.test))
        return result.with_note(f"The given split has no validation part, so {share:.0%} of training is used.")


def _validation_from(
    train: np.ndarray, items: Items, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    if items.timeline is not None:  # Windows need rows that follow one another.
        num_staying = len(train) - round(share * len(train))
        return train[:num_staying], train[num_staying:]
    if items.times is not None:
        return last_share(train, items.times, share, rng)
    groups = np.arange(len(train)) if items.groups is None else items.groups[train]
    leaders = train[np.unique(groups, return_index=True)[1]]
    _, held_leaders = hold_out(leaders, items, share, rng)
    is_held = np.isin(groups, groups[np.isin(train, held_leaders)])
    return train[~is_held], train[is_held]
