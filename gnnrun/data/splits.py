"""Ways to divide labelled items into training, validation and test parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from gnnrun.data.records import PARTS, Labels, Parts
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, Natural, Share

Fold = Natural | Literal["all"]
VALIDATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Items:
    """What is split: the indices in `pool`, their classes if they have any, and the splits that came with the data."""

    pool: np.ndarray
    classes: np.ndarray | None = None
    given: tuple[Parts, ...] = ()

    @classmethod
    def labelled(cls, labels: Labels, given: tuple[Parts, ...] = ()) -> "Items":
        known = labels.known
        given = tuple(Parts(*(parts[part][known[parts[part]]] for part in PARTS)) for parts in given)
        return cls(np.flatnonzero(known), None if labels.classes is None else labels.values, given)

    def strata(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), dtype=int) if self.classes is None else self.classes[rows]


class Split(ABC):
    """After a call, `folds` is how many folds there are, and `idle` holds the options that had no effect."""

    def __init__(self, *, seed: int, inductive: bool = False) -> None:
        self.seed, self.inductive = seed, inductive
        self.folds = 1
        self.notes: list[str] = []
        self.idle: dict[str, str] = {}

    def __call__(self, items: Items) -> Parts:
        if items.given:
            self.idle["dataset.split"] = "only split=public and split=auto read it"
        parts = self.divide(items, np.random.default_rng(self.seed))
        for part in PARTS:
            if not len(parts[part]):
                raise InputError(
                    f"The split leaves no {part} items out of {len(items.pool):,}. "
                    "Label more of them, or change the split's options."
                )
        return Parts(*(np.sort(parts[part]) for part in PARTS))

    @abstractmethod
    def divide(self, items: Items, rng: np.random.Generator) -> Parts: ...


class Public(Split):
    def __init__(self, *, fold: Fold = 0, seed: int, inductive: bool = False) -> None:
        super().__init__(seed=seed, inductive=inductive)
        self.fold = fold

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if not items.given:
            raise InputError("This data comes with no split for this task. Use split=random or split=kfold.")
        del self.idle["dataset.split"]
        self.folds = len(items.given)
        parts = items.given[_fold_number(self.fold, self.folds)]
        if len(parts.val):
            return parts
        self.notes.append(f"The given split has no validation part, so {VALIDATION_SHARE:.0%} of training is used.")
        return Parts(*hold_out(parts.train, items, VALIDATION_SHARE, rng), parts.test)


class Random(Split):
    def __init__(self, *, train: Share = 0.6, val: Share = 0.2, seed: int, inductive: bool = False) -> None:
        super().__init__(seed=seed, inductive=inductive)
        if train + val >= 1:
            raise InputError(f"split.train={train} and split.val={val} leave nothing to test on. Lower one of them.")
        self.shares = np.array([train, train + val])

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        order = _interleaved(items.pool, items, rng)
        return Parts(*np.split(order, np.round(self.shares * len(order)).astype(int)))


class Auto(Random):
    """The split that comes with the data, or else a random one."""

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if not items.given:
            return super().divide(items, rng)
        public = Public(seed=self.seed)
        parts = public(items)
        self.notes = public.notes
        self.idle = dict.fromkeys(("split.train", "split.val"), "the data has its own split; add split=random")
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
            raise InputError(f"split.folds={self.folds} is more than the {len(items.pool)} labelled items. Lower it.")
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
    rank[np.argsort(strata, kind="stable")] = np.arange(len(strata)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank, sizes[strata]
