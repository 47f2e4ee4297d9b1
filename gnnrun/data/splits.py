"""Ways to divide labelled items into training, validation and test parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from gnnrun.data.arrays import ranges
from gnnrun.data.records import PARTS, Labels, Parts
from gnnrun.data.repeats import joined
from gnnrun.data.sensors import Timeline
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, Natural, Share

Fold = Natural | Literal["all"]
Repeats = Literal["together", "apart"]
SPLIT_COLUMNS = ("dataset.split", "dataset.edge_split")
NOTABLE_REPEATS = 0.01
"""The share of the test part from which the score without its repeats is shown."""


@dataclass(frozen=True, eq=False)
class Items:
    """What is split: the indices in `pool`, their classes if they have any, and the splits that came with the data.

    Items of one of `groups` stay together, and so do `repeats` unless the split is told otherwise. `shares` are the
    training and validation shares usual for such items.
    """

    pool: np.ndarray
    classes: np.ndarray | None = None
    given: tuple[Parts, ...] = ()
    groups: np.ndarray | None = None
    shares: tuple[float, float] = (0.6, 0.2)
    timeline: Timeline | None = None
    repeats: np.ndarray | None = None

    @classmethod
    def labelled(
        cls,
        labels: Labels,
        given: tuple[Parts, ...] = (),
        groups: np.ndarray | None = None,
        repeats: np.ndarray | None = None,
    ) -> "Items":
        known = labels.known
        classes = None if labels.classes is None else labels.values
        if classes is not None and labels.class_order == "training":
            # Numbered as they come, so that the classes' names decide nothing.
            classes = pd.factorize(classes)[0]
        return cls(np.flatnonzero(known), classes, among(given, known), groups, repeats=repeats)

    def strata(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), dtype=int) if self.classes is None else self.classes[rows]


class Split(ABC):
    """After a call, `folds` is how many folds there are, and `idle` holds the options that had no effect."""

    adapts = False
    """Whether data that it does not suit may be split in another way."""
    reads_given = False
    """Whether it uses the split that comes with the data."""

    def __init__(self, *, seed: int, inductive: bool = False, repeats: Repeats = "together") -> None:
        self.seed, self.inductive, self.repeats = seed, inductive, repeats
        self.folds, self.drew, self.parted_repeats = 1, False, False
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.idle: dict[str, str] = {}

    def __call__(self, items: Items) -> Parts:
        if not items.given:
            self.idle |= dict.fromkeys(SPLIT_COLUMNS, "it does not divide the items of this task")
        elif not self.reads_given:
            self.idle |= dict.fromkeys(SPLIT_COLUMNS, "only split=public and split=auto read it")
            self.notes.append("The data's own split is not used, since another was asked for.")
        if items.timeline is not None:
            self.idle["split.repeats"] = "a recording is split by time or by subject"
        if self.repeats == "apart":
            items = replace(items, repeats=None)
        if items.repeats is not None:
            items = replace(items, groups=joined(items.repeats, items.groups))
        rng = np.random.default_rng(self.seed)
        parts = self.divide(items, rng) if self.divides_rows(items) else self._divide_groups(items, rng)
        self.drew = rng.bit_generator.state != np.random.default_rng(self.seed).bit_generator.state
        for part in PARTS:
            if not len(parts[part]):
                own = items.given and self.reads_given
                fix = "or add split=random in place of the data's own split" if own else "or change the split's options"
                raise InputError(
                    f"The split leaves no {part} items out of {len(items.pool):,}. Label more of them, {fix}."
                )
        parts = Parts(*(np.sort(parts[part]) for part in PARTS))
        return parts if items.repeats is None else self._without_repeats(parts, items.repeats)

    def _divide_groups(self, items: Items, rng: np.random.Generator) -> Parts:
        if items.groups is None:
            return self.divide(items, rng)
        groups = items.groups[items.pool]
        leaders = items.pool[np.unique(groups, return_index=True)[1]]
        if items.repeats is not None:
            num_repeats = len(items.pool) - len(pd.unique(items.repeats[items.pool]))
            if num_repeats:
                self.notes.append(f"The split keeps {counted(num_repeats, 'repeat')} with the item that is repeated.")
        of_leaders = self.divide(replace(items, pool=leaders), rng)
        return Parts(*(items.pool[np.isin(groups, items.groups[of_leaders[part]])] for part in PARTS))

    def _without_repeats(self, parts: Parts, repeats: np.ndarray) -> Parts:
        """Only a split that came with the data can have parted them."""
        seen = np.isin(repeats[parts.test], repeats[np.concatenate([parts.train, parts.val])])
        if seen.all():
            raise InputError(
                f"All {len(seen):,} test items repeat an item of training or validation, so the test score would "
                "only measure memory. Add split=random, which keeps repeats together, or split.repeats=apart."
            )
        if not seen.any():
            return parts
        said = f"{seen.sum():,} of the {len(seen):,} test items repeat an item of training or validation"
        if seen.mean() < NOTABLE_REPEATS:
            self.notes.append(f"{said}.")
        else:
            self.parted_repeats = True
            self.warnings.append(f"{said}, which flatters the test score. The score without repeats stands beside it.")
        return replace(parts, without_repeats=parts.test[~seen])

    def refuse_inductive(self) -> None:
        if self.inductive:
            raise InputError("split.inductive is for node tasks, and has no effect here. Leave it out.")

    def divides_rows(self, items: Items) -> bool:
        """Whether it decides each item's part by itself. If not, it is handed one item of each group."""
        return False

    @abstractmethod
    def divide(self, items: Items, rng: np.random.Generator) -> Parts: ...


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
        parts = items.given[_fold_number(self.fold, self.folds)]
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


class Random(Split):
    def __init__(self, *, train: Share | None = None, val: Share | None = None, **split: Any) -> None:
        super().__init__(**split)
        self.train, self.val = train, val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        order = _interleaved(items.pool, items, rng)
        # If only one share is given, the other two keep their proportion.
        usual_train, usual_val = items.shares
        train = self.train or usual_train * (1 - (self.val or usual_val)) / (1 - usual_val)
        val = self.val or usual_val * (1 - train) / (1 - usual_train)
        if train + val >= 1:
            raise InputError(f"split.train={train} and split.val={val} leave nothing to test on. Lower one of them.")
        tested = min(round((train + val) * len(order)), len(order) - 1)
        return Parts(*np.split(order, [max(0, min(round(train * len(order)), tested - 1)), max(0, tested)]))


class Auto(Random):
    """The split that comes with the data, or else a random one."""

    adapts = True
    reads_given = True

    def __init__(self, *, fold: Fold = 0, **random: Any) -> None:
        super().__init__(**random)
        self.fold = fold

    def divides_rows(self, items: Items) -> bool:
        return bool(items.given)

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if not items.given:
            self.idle["split.fold"] = "the data has no splits of its own; add split=kfold"
            return super().divide(items, rng)
        public = Public(fold=self.fold, val=self.val, seed=self.seed)
        parts = public.divide(items, rng)
        self.folds = public.folds
        self.notes += public.notes
        self.idle |= public.idle | {"split.train": "the data has its own split; add split=random"}
        return parts


class PerClass(Split):
    def __init__(self, *, train: Count = 20, val: Count = 30, **split: Any) -> None:
        super().__init__(**split)
        self.train, self.val = train, val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if items.classes is None:
            # A data set may have picked this split for its own task. If the user did, it is refused as idle.
            self.idle |= dict.fromkeys(("split", "split.train", "split.val"), "it needs classes; use split=random")
            self.notes.append("These items have no classes, so they are split at random.")
            return Random(seed=self.seed).divide(items, rng)
        rows = rng.permutation(items.pool)
        rank, size = _ranks(items.strata(rows))
        if size.min() <= self.train + self.val:
            raise InputError(
                f"The smallest class has {counted(size.min(), 'item')}, too few for split.train={self.train} and "
                f"split.val={self.val} a class. Lower them, or use split=random."
            )
        stage = np.digitize(rank, [self.train, self.train + self.val])
        return Parts(*(rows[stage == index] for index in range(3)))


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
        self.folds, self.fold, self.val = folds, _fold_number(fold, folds), val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if self.folds > len(items.pool):
            raise InputError(
                f"split.folds={self.folds} is more than the {len(items.pool)} labelled items or groups. Lower it."
            )
        rows = rng.permutation(items.pool)
        rows = rows[np.argsort(items.strata(rows), kind="stable")]
        tested = np.arange(len(rows)) % self.folds == self.fold
        return Parts(*hold_out(rows[~tested], items, self.val, rng), rows[tested])


def among(splits: tuple[Parts, ...], kept: np.ndarray) -> tuple[Parts, ...]:
    """The splits with only the items that the mask `kept` marks."""
    return tuple(Parts(*(parts[part][kept[parts[part]]] for part in PARTS)) for parts in splits)


def hold_out(rows: np.ndarray, items: Items, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    order = _interleaved(rows, items, rng)
    cut = len(order) - max(1, round(share * len(order)))
    return order[:cut], order[cut:]


def _fold_number(fold: Fold, folds: int) -> int:
    if fold == "all":  # The sweep is expanded once the number of folds is known.
        return 0
    if fold >= folds:
        raise InputError(f"split.fold={fold}: this split has {counted(folds, 'fold')}, numbered from 0.")
    return fold


def _interleaved(rows: np.ndarray, items: Items, rng: np.random.Generator) -> np.ndarray:
    """A shuffle in which every stretch has the class mix of the whole, and every class is at the start.

    Unlike scikit-learn's stratified splitters, this accepts a class with one member.
    """
    rows = rng.permutation(rows)
    rank, size = _ranks(items.strata(rows))
    return rows[np.argsort(np.where(rank == 0, 0, (rank + 0.5) / size), kind="stable")]


def _ranks(strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's position within its class, and the size of its class."""
    sizes = np.bincount(strata)
    rank = np.empty(len(strata), dtype=int)
    rank[np.argsort(strata, kind="stable")] = ranges(0, sizes)
    return rank, sizes[strata]
