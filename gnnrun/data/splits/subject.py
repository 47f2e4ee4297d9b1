"""`split=subject`: whole subjects of a recording are held out."""

from dataclasses import dataclass, field

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Fold, Items, Repeats, Split, SplitResult, fold_number
from gnnrun.errors import InputError, listing, suggest

FEWEST_SUBJECTS = 3
"""One for each part."""


@dataclass(frozen=True, kw_only=True)
class BySubject(Split):
    """By default the last quarter of the subjects is tested on, and the last sixth of the others validates.

    With a `fold`, one subject is tested on, and the sixth that validates are those who come next, going round.
    """

    test: list[str | int] | None = None
    val: list[str | int] | None = None
    fold: Fold | None = None

    # These are no options here.
    inductive: bool = field(default=False, init=False)
    repeats: Repeats = field(default="together", init=False)

    def __post_init__(self) -> None:
        if self.fold is not None and self.test:
            raise InputError("split.fold tests on each subject in turn, and split.test names them. Leave one out.")

    def places_each_item(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        timeline = items.timeline
        if timeline is None:
            raise InputError("split=subject is for recordings: dataset=series or dataset=events. Use split=random.")
        if timeline.subject is None or len(timeline.subjects) < FEWEST_SUBJECTS:
            raise InputError(
                "split=subject needs a recording of three or more subjects, named by dataset.subject. Use split=time."
            )
        has_a_window = np.bincount(timeline.subject, minlength=len(timeline.subjects)) >= timeline.window
        too_short = [name for name, fits in zip(timeline.subjects, has_a_window, strict=True) if not fits]
        val, test, num_folds = self._held_out(timeline.subjects, too_short)
        is_val = np.isin(timeline.subjects, val)[timeline.subject]
        is_test = np.isin(timeline.subjects, test)[timeline.subject]
        result = SplitResult(Parts(*map(np.flatnonzero, (~is_val & ~is_test, is_val, is_test))), num_folds)
        if too_short and self.fold is not None:
            result = result.with_note(
                f"These subjects have too few rows for a window, and no fold: {listing(too_short)}."
            )
        where = "" if self.fold is None else f" in fold {fold_number(self.fold, num_folds)}"
        held_out = f"{', '.join(val)} for validation; {', '.join(test)} for testing"
        return result.with_note(f"Subjects held out{where}: {held_out}.")

    def _held_out(self, subjects: tuple[str, ...], too_short: list[str]) -> tuple[list[str], list[str], int]:
        """The subjects of validation, those of the test, and the number of folds."""
        val = _as_names(self.val)
        test = _as_names(self.test)
        for name in test + val:
            if name not in subjects or (name in test and name in val):
                raise InputError(
                    f"The subject {name!r} is not in the data, or is in both parts. {suggest(name, subjects)}"
                )
        if self.fold is not None:
            return _in_turn([name for name in subjects if name not in val + too_short], val, self.fold)
        if not test:
            free = [name for name in subjects if name not in val]
            test = free[-max(1, len(subjects) // 4) :]
        if not val:
            free = [name for name in subjects if name not in test]
            val = free[-max(1, len(free) // 6) :]
        return val, test, 1


def _in_turn(free: list[str], val: list[str], fold: Fold) -> tuple[list[str], list[str], int]:
    """Each of the `free` subjects is a fold. Subjects that were named for validation validate in every fold."""
    if len(free) < 2:
        raise InputError("split.val leaves fewer than two subjects to train and test on. Name fewer.")
    tested = fold_number(fold, len(free))
    if not val:
        following = free[tested + 1 :] + free[:tested]
        val = following[: max(1, len(following) // 6)]
    return val, [free[tested]], len(free)


def _as_names(subjects: list[str | int] | None) -> list[str]:
    return [] if subjects is None else [str(subject) for subject in subjects]
