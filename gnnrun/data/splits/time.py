"""`split=time`: the past trains, and the future tests. It divides a recording's rows, before windows are cut."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gnnrun.data.arrays import ranges
from gnnrun.data.records import Parts
from gnnrun.data.sensors import Timeline
from gnnrun.data.splits.split import Items, Repeats, Split, SplitResult
from gnnrun.errors import InputError
from gnnrun.options import Name, Share


@dataclass(frozen=True, kw_only=True)
class ByTime(Split):
    """The test part is the end of each subject's recording, or all from the date `test_from`. Validation is the end
    of what is left."""

    test: Share = 0.2
    val: Share = 0.125
    test_from: Name | int | float | None = None

    # These are no options here.
    inductive: bool = field(default=False, init=False)
    repeats: Repeats = field(default="together", init=False)

    def places_each_item(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        timeline = items.timeline
        if timeline is None:
            raise InputError("split=time is for recordings: dataset=series or dataset=events. Use split=random.")
        subject = np.zeros(len(timeline), dtype=int) if timeline.subject is None else timeline.subject
        num_rows = np.bincount(subject)
        place = ranges(0, num_rows)  # Of each row in its subject's recording.

        if self.test_from is None:
            test_start = (num_rows * (1 - self.test)).astype(int)
            is_tested = place >= test_start[subject]
        else:
            is_tested = self._is_late(timeline)
        val_start = (np.bincount(subject, ~is_tested) * (1 - self.val)).astype(int)
        is_trained = place < val_start[subject]

        result = SplitResult(Parts(*map(np.flatnonzero, (is_trained, ~is_trained & ~is_tested, is_tested))))
        if self.test_from is None:
            return result
        return result.with_unused("split.test_from says where the test part starts", "split.test")

    def _is_late(self, timeline: Timeline) -> np.ndarray:
        is_late = timeline.time >= self._test_start(timeline.dated)
        if is_late.any() and not is_late.all():
            return is_late
        first = timeline.time.min()
        last = timeline.time.max()
        if timeline.dated:
            first, last = pd.to_datetime([first, last], unit="s")
        raise InputError(
            f"split.test_from={self.test_from} is outside the recording, which runs from {first} to {last}."
        )

    def _test_start(self, dated: bool) -> float:
        text = str(self.test_from)
        try:
            return pd.to_datetime(text, format="ISO8601", utc=True).timestamp() if dated else float(text)
        except ValueError as error:
            wanted = "a date such as 2024-01-31" if dated else "a number, as the data's times are"
            raise InputError(f"split.test_from={text} must be {wanted}.") from error
