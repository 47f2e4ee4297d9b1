"""`split=time`: the past trains, and the future tests.

It divides the examples of a history, or a recording's rows before windows are cut.
"""

from dataclasses import dataclass, field

import numpy as np

from gnnrun.data.arrays import ranges
from gnnrun.data.history import Regime, read_moment, spell_times
from gnnrun.data.records import Parts
from gnnrun.data.sensors import Timeline
from gnnrun.data.splits.in_time import last_share
from gnnrun.data.splits.split import Items, Repeats, Split, SplitResult
from gnnrun.errors import InputError
from gnnrun.options import Name, Share


@dataclass(frozen=True, kw_only=True)
class ByTime(Split):
    """The test part is the last share, of each subject's recording if there are several, or all from `test_from`.
    Validation is the end of what is left, or all of that from `val_from`."""

    test: Share = 0.2
    val: Share = 0.125
    test_from: Name | int | float | None = None
    val_from: Name | int | float | None = None
    history: Regime = "rolling"

    # These are no options here.
    inductive: bool = field(default=False, init=False)
    repeats: Repeats = field(default="together", init=False)

    def places_each_item(self, items: Items) -> bool:
        return True

    def divide(self, items: Items, rng: np.random.Generator) -> SplitResult:
        if items.times is not None:
            result = SplitResult(self._of_examples(items.pool, items.times, items.dated, rng))
        elif items.timeline is not None:
            result = SplitResult(self._of_rows(items.timeline))
        else:
            raise InputError(
                "split=time needs data with times: a recording, or edges with dataset.time=COLUMN. Use split=random."
            )
        if self.test_from is not None:
            result = result.with_unused("split.test_from says where the test part starts", "split.test")
        if self.val_from is not None:
            result = result.with_unused("split.val_from says where the validation part starts", "split.val")
        return result

    def _of_examples(self, pool: np.ndarray, times: np.ndarray, dated: bool, rng: np.random.Generator) -> Parts:
        if self.test_from is None:
            rest, test = last_share(pool, times, self.test, rng, moments_before=2)
        else:
            is_tested = _is_from(self.test_from, "split.test_from", times[pool], dated)
            rest, test = pool[~is_tested], pool[is_tested]
        if self.val_from is None:
            return Parts(*last_share(rest, times, self.val, rng), test)
        if (
            self.test_from is not None
            and not _is_from(self.val_from, "split.val_from", times[pool], dated)[~is_tested].any()
        ):
            raise InputError(
                f"split.val_from={self.val_from} leaves nothing before split.test_from. Choose an earlier one."
            )
        is_held = _is_from(self.val_from, "split.val_from", times[rest], dated)
        return Parts(rest[~is_held], rest[is_held], test)

    def _of_rows(self, timeline: Timeline) -> Parts:
        subject = np.zeros(len(timeline), dtype=int) if timeline.subject is None else timeline.subject
        num_rows = np.bincount(subject)
        place = ranges(0, num_rows)  # Of each row in its subject's recording.

        if self.test_from is None:
            test_start = (num_rows * (1 - self.test)).astype(int)
            is_tested = place >= test_start[subject]
        else:
            is_tested = _is_from(self.test_from, "split.test_from", timeline.time, timeline.dated)
        if self.val_from is None:
            val_start = (np.bincount(subject, ~is_tested) * (1 - self.val)).astype(int)
            is_trained = place < val_start[subject]
        else:
            is_trained = ~is_tested
            is_trained[~is_tested] = ~_is_from(
                self.val_from, "split.val_from", timeline.time[~is_tested], timeline.dated
            )
        return Parts(*map(np.flatnonzero, (is_trained, ~is_trained & ~is_tested, is_tested)))


def _is_from(start: object, option: str, times: np.ndarray, dated: bool) -> np.ndarray:
    moment = read_moment(str(start), dated)
    if moment is None:
        wanted = "a date such as 2024-01-31" if dated else "a number, as the data's times are"
        raise InputError(f"{option}={start} must be {wanted}.")
    is_late = times >= moment
    if is_late.any() and not is_late.all():
        return is_late
    first, last = spell_times(np.array([times.min(), times.max()]), dated)
    raise InputError(f"{option}={start} is outside the data that it divides, which runs from {first} to {last}.")
