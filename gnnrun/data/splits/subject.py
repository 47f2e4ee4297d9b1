"""Holding out whole subjects of a recording."""

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Split
from gnnrun.errors import InputError, suggest


class BySubject(Split):
    """By default the last quarter of the subjects is tested on, and the last sixth of the others validates."""

    def __init__(self, *, test: list[str | int] | None = None, val: list[str | int] | None = None, seed: int) -> None:
        super().__init__(seed=seed)
        self.test, self.val = test, val

    def divides_rows(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        line = items.timeline
        if line is None or line.subject is None or len(line.subjects) < 3:
            raise InputError(
                "split=subject needs a recording of three or more subjects, named by dataset.subject. Use split=time."
            )
        test, val = (list(map(str, names or [])) for names in (self.test, self.val))
        for name in test + val:
            if name not in line.subjects or (name in test and name in val):
                raise InputError(
                    f"The subject {name!r} is not in the data, or is in both parts. {suggest(name, line.subjects)}"
                )
        free = [name for name in line.subjects if name not in test + val]
        test = test or free[-max(1, len(line.subjects) // 4) :]
        free = [name for name in free if name not in test]
        val = val or free[-max(1, len(free) // 6) :]
        self.notes.append(f"Subjects held out: {', '.join(val)} for validation; {', '.join(test)} for testing.")
        part = np.array([2 if name in test else int(name in val) for name in line.subjects])[line.subject]
        return Parts(*(np.flatnonzero(part == index) for index in range(3)))
