"""`split=subject`: whole subjects of a recording are held out."""

from dataclasses import dataclass, field

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Repeats, Split, SplitResult
from gnnrun.errors import InputError, suggest

FEWEST_SUBJECTS = 3
"""One for each part."""


@dataclass(frozen=True, kw_only=True)
class BySubject(Split):
    """By default the last quarter of the subjects is tested on, and the last sixth of the others validates."""

    test: list[str | int] | None = None
    val: list[str | int] | None = None

    # These are no options here.
    inductive: bool = field(default=False, init=False)
    repeats: Repeats = field(default="together", init=False)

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
        val, test = self._held_out(timeline.subjects)
        is_val = np.isin(timeline.subjects, val)[timeline.subject]
        is_test = np.isin(timeline.subjects, test)[timeline.subject]
        result = SplitResult(Parts(*map(np.flatnonzero, (~is_val & ~is_test, is_val, is_test))))
        return result.with_note(f"Subjects held out: {', '.join(val)} for validation; {', '.join(test)} for testing.")

    def _held_out(self, subjects: tuple[str, ...]) -> tuple[list[str], list[str]]:
        val = _as_names(self.val)
        test = _as_names(self.test)
        for name in test + val:
            if name not in subjects or (name in test and name in val):
                raise InputError(
                    f"The subject {name!r} is not in the data, or is in both parts. {suggest(name, subjects)}"
                )
        if not test:
            free = [name for name in subjects if name not in val]
            test = free[-max(1, len(subjects) // 4) :]
        if not val:
            free = [name for name in subjects if name not in test]
            val = free[-max(1, len(free) // 6) :]
        return val, test


def _as_names(subjects: list[str | int] | None) -> list[str]:
    return [] if subjects is None else [str(subject) for subject in subjects]
