"""Splits of recordings. They divide rows, and windows are cut afterwards, inside each part."""

import numpy as np
import pandas as pd

from gnnrun.data.arrays import ranges
from gnnrun.data.records import Parts
from gnnrun.data.splits.split import Items, Split
from gnnrun.errors import InputError
from gnnrun.options import Name, Share


class ByTime(Split):
    """The end of each subject's recording, or all from the date `test_from`, is the test part. Validation is the end
    of what is left."""

    def __init__(
        self, *, test: Share = 0.2, val: Share = 0.125, test_from: Name | int | float | None = None, seed: int
    ) -> None:
        super().__init__(seed=seed)
        self.test, self.val, self.test_from = test, val, test_from
        if test_from is not None:
            self.idle["split.test"] = "split.test_from says where the test part starts"

    def divides_rows(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> Parts:
        if (line := items.timeline) is None:
            raise InputError("split=time is for recordings: dataset=series or dataset=events. Use split=random.")
        subject = np.zeros(len(line), dtype=int) if line.subject is None else line.subject
        sizes = np.bincount(subject)
        place = ranges(0, sizes)
        if self.test_from is None:
            tested = place >= (sizes * (1 - self.test)).astype(int)[subject]
        else:
            tested = line.time >= self._start(line.dated)
            if tested.all() or not tested.any():
                ends = (
                    pd.to_datetime([line.time.min(), line.time.max()], unit="s")
                    if line.dated
                    else (line.time.min(), line.time.max())
                )
                raise InputError(
                    f"split.test_from={self.test_from} is outside the recording, which runs from {ends[0]} to "
                    f"{ends[1]}."
                )
        trained = place < (np.bincount(subject, ~tested) * (1 - self.val)).astype(int)[subject]
        return Parts(*map(np.flatnonzero, (trained, ~trained & ~tested, tested)))

    def _start(self, dated: bool) -> float:
        try:
            return (
                pd.to_datetime(str(self.test_from), format="ISO8601", utc=True).timestamp()
                if dated
                else float(str(self.test_from))
            )
        except ValueError as error:
            wanted = "a date such as 2024-01-31" if dated else "a number, as the data's times are"
            raise InputError(f"split.test_from={self.test_from} must be {wanted}.") from error
