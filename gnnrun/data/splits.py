"""Ways to divide labelled items into training, validation and test parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ranges
from gnnrun.data.records import PARTS, Labels, Parts
from gnnrun.data.sensors import Timeline
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, Natural, Share

Fold = Natural | Literal["all"]


@dataclass(frozen=True, eq=False)
class Items:
    """What is split: the indices in `pool`, their classes if they have any, and the splits that came with the data.

    Items of one of `groups` stay together. `shares` are the training and validation shares usual for such items.
    """

    pool: np.ndarray
    classes: np.ndarray | None = None
    given: tuple[Parts, ...] = ()
    groups: np.ndarray | None = None
    shares: tuple[float, float] = (0.6, 0.2)
    timeline: Timeline | None = None

    @classmethod
    def labelled(cls, labels: Labels, given: tuple[Parts, ...] = (), groups: np.ndarray | None = None) -> "Items":
        known = labels.known
        given = tuple(Parts(*(parts[part][known[parts[part]]] for part in PARTS)) for parts in given)
        return cls(np.flatnonzero(known), None if labels.classes is None else labels.values, given, groups)

    def strata(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), dtype=int) if self.classes is None else self.classes[rows]


class Split(ABC):
    """After a call, `folds` is how many folds there are, and `idle` holds the options that had no effect."""

    adapts = False
    """Whether data that it does not suit may be split in another way."""

    def __init__(self, *, seed: int, inductive: bool = False) -> None:
        self.seed, self.inductive = seed, inductive
        self.folds, self.drew = 1, False
        self.notes: list[str] = []
        self.idle: dict[str, str] = {}

    def __call__(self, items: Items) -> Parts:
        if items.given and not self.divides_rows(items):
            self.idle["dataset.split"] = "only split=public and split=auto read it"
        rng = np.random.default_rng(self.seed)
        if items.groups is None or self.divides_rows(items):
            parts = self.divide(items, rng)
        else:
            groups = items.groups[items.pool]
            leaders = self.divide(replace(items, pool=items.pool[np.unique(groups, return_index=True)[1]]), rng)
            parts = Parts(*(items.pool[np.isin(groups, items.groups[leaders[part]])] for part in PARTS))
        self.drew = rng.bit_generator.state != np.random.default_rng(self.seed).bit_generator.state
        for part in PARTS:
            if not len(parts[part]):
                raise InputError(
                    f"The split leaves no {part} items out of {len(items.pool):,}. "
                    "Label more of them, or change the split's options."
                )
        return Parts(*(np.sort(parts[part]) for part in PARTS))

    def refuse_inductive(self) -> None:
        if self.inductive:
            raise InputError("split.inductive is for node tasks, and has no effect here. Leave it out.")

    def divides_rows(self, items: Items) -> bool:
        """Whether it decides each item's part by itself. If not, it is handed one item of each group."""
        return False

    @abstractmethod
    def divide(self, items: Items, rng: np.random.Generator) -> Parts: ...


class Public(Split):
    def __init__(self, *, fold: Fold = 0, val: Share | None = None, seed: int, inductive: bool = False) -> None:
        super().__init__(seed=seed, inductive=inductive)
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
        groups = np.arange(len(parts.train)) if items.groups is None else items.groups[parts.train]
        leaders = hold_out(parts.train[np.unique(groups, return_index=True)[1]], items, share, rng)[1]
        held = np.isin(groups, groups[np.isin(parts.train, leaders)])
        return Parts(parts.train[~held], parts.train[held], parts.test)


class Random(Split):
    def __init__(
        self, *, train: Share | None = None, val: Share | None = None, seed: int, inductive: bool = False
    ) -> None:
        super().__init__(seed=seed, inductive=inductive)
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
        self.notes, self.folds = public.notes, public.folds
        self.idle = public.idle | {"split.train": "the data has its own split; add split=random"}
        return parts


class PerClass(Split):
    def __init__(self, *, train: Count = 20, val: Count = 30, seed: int, inductive: bool = False) -> None:
        super().__init__(seed=seed, inductive=inductive)
        self.train, self.val = train, val

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if items.classes is None:
            raise InputError("split=per_class needs class labels. Use split=random.")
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
        seed: int,
        inductive: bool = False,
    ) -> None:
        super().__init__(seed=seed, inductive=inductive)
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
