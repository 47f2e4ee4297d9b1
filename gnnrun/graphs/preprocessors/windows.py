"""Cutting a recording into windows, after it has been split."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.arrays import ranges
from gnnrun.data.hashing import mixed
from gnnrun.data.records import PARTS, Fitted, Parts
from gnnrun.data.sensors import DAY, Series, Timeline
from gnnrun.data.splits.split import Items, Split
from gnnrun.data.splits.time import ByTime
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.samples import Samples

CLOCK = (*(f"{wave} of the time of day ×{turns}" for turns in (1, 2, 4) for wave in ("sine", "cosine")), "weekend")


class Cut(NamedTuple):
    """Which row of a window gives its label, and how many rows after it must be there to forecast."""

    label_at: Literal["last", "centre"] = "last"
    horizon: int = 0
    test_stride: int | None = None
    """In place of the recording's stride, in the test part and on new data."""
    sensors: tuple[str, ...] | None = None
    """The only ones to read."""
    fill: Literal["mean", "last"] = "mean"
    """What stands in for a blank reading: the sensor's training mean, or its last reading."""


class Windows(Samples):
    """A window is its first row, in `starts`. It lies, with its horizon, in one stretch and one part of the split.
    `trained` are the rows that may be fitted on."""

    def __init__(self, line: Timeline, split: Split | None, fitted: Fitted | None, cut: Cut) -> None:
        self.line, self.notes, part = line, [], np.zeros(len(line), dtype=int)
        if split is not None:
            rows = self._split_rows(split)
            part[:], self.trained = -1, rows.train
            for index, name in enumerate(PARTS):
                part[rows[name]] = index
        self.part_of_row = part
        runs, length = line.stretch * 4 + part, line.window + cut.horizon * (split is not None)
        self.starts = window_starts(runs, length, line.stride)
        if cut.test_stride is not None:
            is_scored = part == (0 if split is None else PARTS.index("test"))
            dense = window_starts(runs, length, cut.test_stride)
            self.starts = np.union1d(self.starts[~is_scored[self.starts]], dense[is_scored[dense]])
        offset = line.window // 2 if cut.label_at == "centre" else line.window - 1
        if split is not None and line.labels is not None and not cut.horizon:
            self.starts = self.starts[line.labels.known[self.starts + offset]]
        self.latest = np.empty(0, dtype=int)
        """The windows from which a forecast runs past the end of each subject's recording. They are in no part."""
        if split is not None:
            self.parts = Parts(*(np.flatnonzero(part[self.starts] == index) for index in range(3)))
        if cut.horizon and cut.test_stride is not None:
            latest = np.setdiff1d(self._latest_starts(), self.starts)
            self.latest = len(self.starts) + np.arange(len(latest))
            self.starts = np.append(self.starts, latest)
        self.at = self.starts + offset
        sizes = {"new": len(self.starts)} if split is None else {name: len(self.parts[name]) for name in PARTS}
        if empty := [name for name, size in sizes.items() if not size]:
            own_split = " The data's own split must mark runs of rows; or add split=time." if line.splits else ""
            raise InputError(
                f"No labelled window of {counted(line.window + cut.horizon, 'row')} fits between the gaps of the "
                f"{empty[0]} data. "
                f"Lower dataset.window, or raise dataset.gap.{own_split}"
            )
        self.labels = None if line.labels is None else line.labels.take(self.at)
        self.ids = self._names()
        # A clock is of use only to a model that has seen whole days.
        self.fitted = fitted or {"clock": bool(line.dated and np.ptp(line.time[self.trained]) >= 2 * DAY)}
        if self.fitted["clock"] and not line.dated:
            raise InputError(
                "The model reads the time of day, and this recording has no dates. Name them with dataset.time."
            )

    def _latest_starts(self) -> np.ndarray:
        """These alone may span a gap: they are not scored, and an older window would forecast the past."""
        line = self.line
        subject = np.zeros(len(line), dtype=int) if line.subject is None else line.subject
        starts = window_starts(subject, line.window, 1)
        starts = starts[self.has_readings()[starts + line.window - 1]]
        return starts[np.diff(subject[starts], append=-1) != 0]

    def has_readings(self) -> np.ndarray:
        line = self.line
        return ~np.isnan(line.values).all((1, 2)) if isinstance(line, Series) else np.ones(len(line), dtype=bool)

    def row_contents(self) -> np.ndarray:
        """A hash of each row's readings."""
        raise NotImplementedError

    def contents(self, parts: Sequence[str]) -> np.ndarray:
        """Of rows and not of windows, which another stride would cut elsewhere."""
        inside = np.isin(self.part_of_row, [PARTS.index(part) for part in parts])
        return (mixed(self.line.time) + self.row_contents())[inside]

    def clock(self, rows: np.ndarray) -> np.ndarray:
        time = self.line.time[self.at[rows]]
        angles = 2 * np.pi * (time % DAY / DAY)[:, None] * [1, 2, 4]
        columns = np.column_stack(
            [np.stack([np.sin(angles), np.cos(angles)], 2).reshape(len(rows), -1), (time // DAY + 3) % 7 >= 5]
        )
        return columns[:, : len(self.clock_names)].astype(np.float32)

    @property
    def clock_names(self) -> list[str]:
        return list(CLOCK) if self.fitted["clock"] else []

    def times(self, rows: np.ndarray) -> np.ndarray:
        """Of rows of the recording, as text."""
        time = self.line.time[rows]
        text = (
            pd.to_datetime(time.round(3), unit="s").round("ms").astype(str).str.replace(" ", "T")
            if self.line.dated
            else pd.Index(time.round(6)).astype(str).str.removesuffix(".0")
        )
        return text.to_numpy(dtype=object)

    def _split_rows(self, split: Split) -> Parts:
        """Overlapping windows of one recording must not be dealt out at random, so any other split takes whole
        subjects."""
        line = self.line
        subjects = line.subject if len(line.subjects) >= 3 else None
        items = Items(np.arange(len(line)), given=line.splits, groups=subjects, timeline=line)
        split.refuse_inductive()
        if split.divides_rows(items) or items.groups is not None:
            return split(items)
        if not split.adapts:
            raise InputError(
                "Windows overlap, so this split would leak. Use split=time, or name three or more subjects with "
                "dataset.subject."
            )
        split.idle |= dict.fromkeys(
            ("split.train", "split.val", "split.fold"), "a recording is split by time; add split=time"
        )
        split.notes.append("Split by time: the first 70% trains, the next 10% validates, and the last 20% tests.")
        return ByTime(seed=split.seed)(items)

    def _names(self) -> np.ndarray:
        names = pd.Series(self.times(self.at), dtype="str")
        if self.line.subject is not None:
            names = np.array(self.line.subjects, dtype=object)[self.line.subject[self.at]] + "@" + names
        repeat = names.groupby(names).cumcount()
        return names.mask(repeat > 0, names + "#" + (repeat + 1).astype(str)).to_numpy(dtype=object)


def window_starts(run: np.ndarray, length: int, stride: int) -> np.ndarray:
    """Every `stride`-th row of each run of equal values, while `length` rows still fit in it."""
    firsts = np.flatnonzero(np.diff(run, prepend=run[0] - 1))
    counts = ((np.diff(firsts, append=len(run)) - length) // stride + 1).clip(0)
    return firsts.repeat(counts) + stride * ranges(0, counts)
