"""The contract that every split keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from gnnrun.data.history import Regime
from gnnrun.data.leaks.repeats import joined
from gnnrun.data.molecules import Molecules
from gnnrun.data.records import PARTS, Labels, Parts, Record
from gnnrun.data.sensors import Timeline
from gnnrun.data.splits.in_time import require_time_order
from gnnrun.errors import InputError, counted
from gnnrun.options import Natural

Fold = Natural | Literal["all"]
Repeats = Literal["together", "apart"]
SPLIT_COLUMNS = ("dataset.split", "dataset.edge_split")
NOTABLE_REPEATS = 0.01
"""The share of the test part from which the score without its repeats is shown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Items:
    """What is to be split: nodes, links, graphs, ratings or the rows of a recording."""

    pool: np.ndarray
    """The indices of the items that go into a part. The other arrays have an entry for every item."""
    classes: np.ndarray | None = None
    given: tuple[Parts, ...] = ()
    """The splits that came with the data."""
    groups: np.ndarray | None = None
    """Items with one code stay in one part."""
    repeats: np.ndarray | None = None
    """Items with one code are one item met again. They stay together too, unless the split is told otherwise."""
    usual_train: float = 0.6
    usual_val: float = 0.2
    timeline: Timeline | None = None
    """The recording, if the items are its rows."""
    ids: np.ndarray | None = None
    """What the user calls each item, if the items are nodes, graphs or scans."""
    file_order: np.ndarray | None = None
    """Such items in the order of the user's file, if that is another."""
    molecules: Molecules | None = None
    times: np.ndarray | None = None
    """If the items are the examples of a history. No part may then reach beyond the start of the next."""
    dated: bool = False

    @classmethod
    def labelled(
        cls,
        labels: Labels,
        given: tuple[Parts, ...] = (),
        groups: np.ndarray | None = None,
        repeats: np.ndarray | None = None,
    ) -> "Items":
        """The items that have a label."""
        classes = None if labels.classes is None else labels.values
        if classes is not None and labels.class_order == "training":
            classes = pd.factorize(classes)[0]  # Numbered as they come, so that the classes' names decide nothing.
        known = labels.known
        return cls(
            pool=np.flatnonzero(known), classes=classes, given=among(given, known), groups=groups, repeats=repeats
        )

    def in_file_order(self) -> np.ndarray:
        """All the items, whether in the pool or not."""
        assert self.ids is not None
        return np.arange(len(self.ids)) if self.file_order is None else self.file_order

    def strata(self, items: np.ndarray) -> np.ndarray:
        return np.zeros(len(items), dtype=int) if self.classes is None else self.classes[items]


@dataclass(frozen=True, eq=False)
class SplitResult:
    """The parts, and what the user should know about them."""

    parts: Parts
    num_folds: int = 1
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    unused_options: dict[str, str] = field(default_factory=dict)
    """The options that had no effect on these items, each with the reason."""
    was_drawn: bool = False
    """Whether the seed had a say."""
    parts_repeats: bool = False
    """Whether enough test items repeat others for the score without them to be shown."""

    def with_note(self, note: str) -> "SplitResult":
        return replace(self, notes=(*self.notes, note))

    def with_unused(self, reason: str, *options: str) -> "SplitResult":
        return replace(self, unused_options=self.unused_options | dict.fromkeys(options, reason))


@dataclass(frozen=True, kw_only=True)
class Split(ABC):
    """Call it with `Items`. The same seed and items give the same parts.

    A subclass writes `divide`. Keeping groups and repeats together, and refusing an empty part, are done here.
    """

    seed: int
    inductive: bool = False
    """Whether the nodes of a part are hidden from the stages before it, and not only their labels."""
    repeats: Repeats = "together"
    history: Regime = field(default="rolling", init=False)
    """An option of the splits that can follow time."""

    reads_given: ClassVar[bool] = False
    """Whether it uses the split that comes with the data."""
    adapts: ClassVar[bool] = False
    """Whether data that it does not suit may be split in another way."""

    @abstractmethod
    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        """Put each of `items.pool` in at most one part. All randomness must come from `rng`."""

    def places_each_item(self, items: Items) -> bool:
        """Whether it decides each item's part by itself. If not, it is handed one item of each group."""
        return False

    def further_evidence(self, record: Record) -> object:
        """Whatever decides the parts besides the options and the record's content. It joins the run's fingerprint."""
        return None

    def __call__(self, items: Items) -> SplitResult:
        if self.repeats == "apart":
            items = replace(items, repeats=None)
        if items.repeats is not None:
            items = replace(items, groups=joined(items.repeats, items.groups))

        rng = np.random.default_rng(self.seed)
        untouched = rng.bit_generator.state
        result = self._divide_groups(items, rng)
        self._require_every_part(result.parts, items)
        if items.times is not None:
            require_time_order(result.parts, items.times, items.dated, self._how_to_follow_time(items))
        parts = Parts(*(np.sort(result.parts[part]) for part in PARTS))
        result = replace(result, parts=parts, was_drawn=result.was_drawn or rng.bit_generator.state != untouched)

        result = self._say_what_was_ignored(result, items)
        return result if items.repeats is None else _mark_repeats(result, items.repeats)

    def refuse_inductive(self) -> None:
        if self.inductive:
            raise InputError("split.inductive is for node tasks, and has no effect here. Leave it out.")

    def _divide_groups(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.groups is None or self.places_each_item(items):
            return self.divide(items, rng)
        groups = items.groups[items.pool]
        leaders = items.pool[np.unique(groups, return_index=True)[1]]
        result = self.divide(replace(items, pool=leaders), rng)
        members = [items.pool[np.isin(groups, items.groups[result.parts[part]])] for part in PARTS]
        result = replace(result, parts=Parts(*members))

        num_repeats = 0 if items.repeats is None else len(items.pool) - len(pd.unique(items.repeats[items.pool]))
        if num_repeats:
            return result.with_note(f"The split keeps {counted(num_repeats, 'repeat')} with the item that is repeated.")
        return result

    def _require_every_part(self, parts: Parts, items: Items) -> None:
        if not len(items.pool):
            raise InputError("There is nothing to learn from: no item has a label. Check the column of labels.")
        fix = "change the split's options"
        if items.given and self.reads_given:
            other = "random" if items.timeline is None and items.times is None else "time"
            fix = f"add split={other} in place of the data's own split"
        for part in PARTS:
            if not len(parts[part]):
                raise InputError(
                    f"The split leaves no {part} items out of {len(items.pool):,}. Label more of them, or {fix}."
                )

    def _how_to_follow_time(self, items: Items) -> str:
        fix = (
            "Add split=time in place of the data's own split" if items.given and self.reads_given else "Use split=auto"
        )
        return f"{fix}. If the times of your edges do not matter, add dataset.time=none."

    def _say_what_was_ignored(self, result: SplitResult, items: Items) -> SplitResult:
        if not items.given:
            result = result.with_unused("it does not divide the items of this task", *SPLIT_COLUMNS)
        elif not self.reads_given:
            result = result.with_unused("only split=public and split=auto read it", *SPLIT_COLUMNS)
            note = "The data's own split is not used, since another was asked for."
            result = replace(result, notes=(note, *result.notes))
        if items.times is None:
            result = result.with_unused("it is for a graph with times", "split.history")
        else:
            result = result.with_unused("with times, a repeat is another event", "split.repeats")
        if items.timeline is not None:
            result = result.with_unused("a recording is split by time or by subject", "split.repeats")
        return result


def _mark_repeats(result: SplitResult, repeats: np.ndarray) -> SplitResult:
    """Finds the test items that repeat others. Only a split that came with the data can have parted them."""
    parts = result.parts
    is_seen = np.isin(repeats[parts.test], repeats[np.concatenate([parts.train, parts.val])])
    if is_seen.all():
        raise InputError(
            f"All {len(is_seen):,} test items repeat an item of training or validation, so the test score would "
            "only measure memory. Add split=random, which keeps repeats together, or split.repeats=apart."
        )
    if not is_seen.any():
        return result
    result = replace(result, parts=replace(parts, without_repeats=parts.test[~is_seen]))
    finding = f"{is_seen.sum():,} of the {len(is_seen):,} test items repeat an item of training or validation"
    if is_seen.mean() < NOTABLE_REPEATS:
        return result.with_note(f"{finding}.")
    warning = f"{finding}, which flatters the test score. The score without repeats stands beside it."
    return replace(result, warnings=(*result.warnings, warning), parts_repeats=True)


def among(splits: tuple[Parts, ...], is_kept: np.ndarray) -> tuple[Parts, ...]:
    """The splits with only the items that the mask marks."""

    def kept(items: np.ndarray) -> np.ndarray:
        return items[is_kept[items]]

    return tuple(Parts(kept(parts.train), kept(parts.val), kept(parts.test)) for parts in splits)


def fold_number(fold: Fold, num_folds: int) -> int:
    if fold == "all":  # The first stands for them all, until the sweep is expanded.
        return 0
    if fold >= num_folds:
        raise InputError(f"split.fold={fold}: this split has {counted(num_folds, 'fold')}, numbered from 0.")
    return fold
