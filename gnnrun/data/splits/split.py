"""Ways to divide labelled items into training, validation and test parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from gnnrun.data.records import PARTS, Labels, Parts
from gnnrun.data.repeats import joined
from gnnrun.data.sensors import Timeline
from gnnrun.errors import InputError, counted
from gnnrun.options import Natural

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


def among(splits: tuple[Parts, ...], kept: np.ndarray) -> tuple[Parts, ...]:
    """The splits with only the items that the mask `kept` marks."""
    return tuple(Parts(*(parts[part][kept[parts[part]]] for part in PARTS)) for parts in splits)


def fold_number(fold: Fold, folds: int) -> int:
    if fold == "all":  # The sweep is expanded once the number of folds is known.
        return 0
    if fold >= folds:
        raise InputError(f"split.fold={fold}: this split has {counted(folds, 'fold')}, numbered from 0.")
    return fold
