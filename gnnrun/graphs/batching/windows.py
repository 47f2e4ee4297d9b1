"""Cutting a recording into windows. Its rows are split first, so no window reaches into another part."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.arrays import ranges
from gnnrun.data.leaks.hashing import mixed
from gnnrun.data.records import PARTS, Labels, Parts
from gnnrun.data.sensors import Series, Timeline
from gnnrun.errors import InputError, counted

TRAIN, VAL, TEST, NO_PART = 0, 1, 2, -1


class Cut(NamedTuple):
    """What a task asks of its windows."""

    label_at: Literal["last", "centre"] = "last"
    horizon: int = 0
    """How many rows after a window are forecast."""
    test_stride: int | None = None
    """In place of the recording's stride, in the test part and on new data."""
    fill: Literal["mean", "last"] = "mean"
    """What stands in for a blank reading: the sensor's training mean, or its last reading."""

    def label_offset(self, window: int) -> int:
        return window // 2 if self.label_at == "centre" else window - 1


@dataclass(frozen=True, eq=False)
class Windows:
    """A window is known by its first row. With its horizon, it lies in one stretch and one part of the recording."""

    timeline: Timeline
    cut: Cut
    starts: np.ndarray
    part_of_row: np.ndarray
    """All of a new recording counts as the test part."""
    num_latest: int = 0
    """How many windows at the end forecast past the last row of a subject. They are in no part."""

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def label_rows(self) -> np.ndarray:
        """For each window, the row that gives its label and its name."""
        return self.starts + self.cut.label_offset(self.timeline.window)

    @cached_property
    def training_rows(self) -> np.ndarray:
        return np.flatnonzero(self.part_of_row == TRAIN)

    @property
    def latest(self) -> np.ndarray:
        return np.arange(len(self) - self.num_latest, len(self))

    def parts(self) -> Parts:
        part = self.part_of_row[self.starts[: len(self) - self.num_latest]]
        return Parts(*(np.flatnonzero(part == code) for code in (TRAIN, VAL, TEST)))

    def labels(self) -> Labels | None:
        labels = self.timeline.labels
        return None if labels is None else labels.take(self.label_rows)

    def ids(self) -> np.ndarray:
        """`TIME` or `SUBJECT@TIME`, with `#2` for a second window of that name."""
        timeline = self.timeline
        names = pd.Series(times_as_text(timeline, self.label_rows), dtype="str")
        if timeline.subject is not None:
            subjects = np.array(timeline.subjects, dtype=object)[timeline.subject[self.label_rows]]
            names = subjects + "@" + names
        repeat = names.groupby(names).cumcount()
        return names.mask(repeat > 0, names + "#" + (repeat + 1).astype(str)).to_numpy(dtype=object)

    def contents(self, of_rows: np.ndarray) -> dict[str, np.ndarray]:
        """Each part's hashes, given those of the readings. They are of rows, since another stride cuts elsewhere."""
        with_times = mixed(self.timeline.time) + of_rows
        return {part: with_times[self.part_of_row == code] for code, part in enumerate(PARTS)}


def cut_parts(timeline: Timeline, cut: Cut, rows: Parts) -> Windows:
    """The windows that can be trained or scored on, given which rows each part has."""
    part_of_row = np.full(len(timeline), NO_PART)
    for code, part in enumerate(PARTS):
        part_of_row[rows[part]] = code
    starts = _starts(timeline, cut, part_of_row, length=timeline.window + cut.horizon)
    if timeline.labels is not None and not cut.horizon:
        starts = starts[timeline.labels.known[starts + cut.label_offset(timeline.window)]]
    for code, part in enumerate(PARTS):
        if len(rows[part]) and code not in part_of_row[starts]:  # A refit holds no rows out.
            raise _no_window_fits(timeline, cut, part)
    return _with_latest(timeline, cut, starts, part_of_row)


def cut_new(timeline: Timeline, cut: Cut) -> Windows:
    """The windows of a recording that a saved run is applied to. They need no label, and no rows after them."""
    part_of_row = np.full(len(timeline), TEST)
    windows = _with_latest(timeline, cut, _starts(timeline, cut, part_of_row, timeline.window), part_of_row)
    if not len(windows):
        raise _no_window_fits(timeline, cut, "new")
    return windows


def window_starts(run: np.ndarray, length: int, stride: int) -> np.ndarray:
    """Every `stride`-th row of each run of equal values, while `length` rows still fit in it."""
    firsts = np.flatnonzero(np.diff(run, prepend=run[0] - 1))
    run_lengths = np.diff(firsts, append=len(run))
    counts = ((run_lengths - length) // stride + 1).clip(0)
    return firsts.repeat(counts) + stride * ranges(0, counts)


def times_as_text(timeline: Timeline, rows: np.ndarray) -> np.ndarray:
    time = timeline.time[rows]
    if timeline.dated:
        text = pd.to_datetime(time.round(3), unit="s").round("ms").astype(str).str.replace(" ", "T")
    else:
        text = pd.Index(time.round(6)).astype(str).str.removesuffix(".0")
    return text.to_numpy(dtype=object)


def _starts(timeline: Timeline, cut: Cut, part_of_row: np.ndarray, length: int) -> np.ndarray:
    run = timeline.stretch * 4 + part_of_row  # Changes wherever the stretch or the part does.
    starts = window_starts(run, length, timeline.stride)
    if cut.test_stride is None:
        return starts
    test_starts = window_starts(run, length, cut.test_stride)
    is_test = part_of_row == TEST
    return np.union1d(starts[~is_test[starts]], test_starts[is_test[test_starts]])


def _with_latest(timeline: Timeline, cut: Cut, starts: np.ndarray, part_of_row: np.ndarray) -> Windows:
    if not cut.horizon or cut.test_stride is None:
        return Windows(timeline, cut, starts, part_of_row)
    latest = np.setdiff1d(_latest_starts(timeline), starts)
    return Windows(timeline, cut, np.append(starts, latest), part_of_row, len(latest))


def _latest_starts(timeline: Timeline) -> np.ndarray:
    """Each subject's last window. It may span a gap: it is not scored, and an older one would forecast the past."""
    subject = np.zeros(len(timeline), dtype=int) if timeline.subject is None else timeline.subject
    starts = window_starts(subject, timeline.window, 1)
    if isinstance(timeline, Series):
        has_readings = ~np.isnan(timeline.values).all((1, 2))
        starts = starts[has_readings[starts + timeline.window - 1]]
    is_last_of_subject = np.diff(subject[starts], append=-1) != 0
    return starts[is_last_of_subject]


def _no_window_fits(timeline: Timeline, cut: Cut, part: str) -> InputError:
    message = (
        f"No labelled window of {counted(timeline.window + cut.horizon, 'row')} fits between the gaps of the {part} "
        "data. Lower dataset.window, or raise dataset.gap."
    )
    if timeline.splits:
        message += " The data's own split must mark runs of rows; or add split=time."
    return InputError(message)
