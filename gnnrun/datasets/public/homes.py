"""Smart-home logs in their publishers' formats. Each takes a `path` to another log in the same format.

`window`, `stride` and `gap` are as for `dataset=events`.
"""

import gzip
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Labels
from gnnrun.data.sensors import Events
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import require_files
from gnnrun.datasets.own.sensors.events import EventTable, events_of
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, FilePath, Positive
from gnnrun.tables import cells
from gnnrun.tables.labels import LabelReading
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table
from gnnrun.tables.timeline import TimelineRows

CASAS_PUBLISHER = "https://casas.wsu.edu/datasets/"
ORDONEZ_PUBLISHER = "https://archive.ics.uci.edu/dataset/271"

Lines = Mapping[int, Sequence[str]]
"""The fields of each line that is not empty, by the line's number."""


@dataclass(frozen=True, kw_only=True)
class CASAS(Dataset):
    """A log of the CASAS project, in either of its two forms.

    In one, lines are `date time sensor value`, and some go on with `Activity begin` or `Activity end`. In the other,
    every line is `date time place place value Activity`.
    """

    home: Literal["al-home", "adlnormal"] = "al-home"
    path: FilePath | None = None
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, f"casas-{self.home}")

    def table_reader(self) -> Dataset:
        return EventTable(path="", window=self.window, stride=self.stride, gap=self.gap)

    @cached
    def read(self) -> Events:
        table = _read_casas_log(self._log_path())
        activities = cells.categories(table, "label")
        labels = Labels(activities.codes, tuple(activities.names), metric="accuracy") if activities.names else None
        rows = _in_order_of_time(table, cells.seconds(table, "time"), labels, notes=[])
        return events_of(rows, "sensor", "value", window=self.window, stride=self.stride, gap=self.gap)

    def _log_path(self) -> Path:
        if self.path:
            return Path(self.path)
        return require_files(self.folder, "data*", CASAS_PUBLISHER)[0]


@dataclass(frozen=True, kw_only=True)
class Ordonez(Dataset):
    """A home of Ordóñez et al., whose file lists the intervals in which each sensor was on.

    An interval becomes an ON and an OFF event. If a diary of activities lies beside the file, each event is labelled
    with the activity that was under way.
    """

    home: Literal["A", "B"] = "B"
    path: FilePath | None = None
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None
    data_dir: FilePath

    def table_reader(self) -> Dataset:
        return EventTable(path="", window=self.window, stride=self.stride, gap=self.gap)

    def read(self) -> Events:
        path = self._log_path()
        intervals = _read_intervals(path, ["location", "type", "place"])
        # Home B has three sensors called Door.
        sensors = intervals.table["location"] + "/" + intervals.table["place"]
        switched_on = pd.DataFrame({"sensor": sensors, "value": "ON"})
        switched_off = pd.DataFrame({"sensor": sensors, "value": "OFF"})
        table = Table(Cells.of(pd.concat([switched_on, switched_off])), path.name)
        time = np.concatenate([intervals.start, intervals.end])

        labels = None
        notes: list[str] = []
        diary_path = path.with_name(path.name.replace("Sensors", "ADLs"))
        if diary_path != path and diary_path.exists():
            labels, notes = _activities_at(time, _read_intervals(diary_path, ["label"]))
        rows = _in_order_of_time(table, time, labels, notes)
        return events_of(rows, "sensor", "value", window=self.window, stride=self.stride, gap=self.gap)

    def _log_path(self) -> Path:
        if self.path:
            return Path(self.path)
        folder = Path(self.data_dir, "uci-adl-ordonez")
        return require_files(folder, f"Ordonez{self.home}_Sensors.txt", ORDONEZ_PUBLISHER)[0]


class _Intervals(NamedTuple):
    """`start` and `end` are in seconds since 1970, one for each row of `table`."""

    table: Table
    start: np.ndarray
    end: np.ndarray


def _read_casas_log(path: Path) -> Table:
    """A table of time, sensor, value and label."""
    lines = _read_lines(path, separator=r"\s+")
    has_marks = any(fields[-1] in ("begin", "end") for fields in lines.values())
    names_two_places = not has_marks and all(len(fields) == 6 for fields in lines.values())

    rows = {}
    under_way: list[str] = []
    for number, fields in lines.items():
        if len(fields) < 4:
            raise InputError(f"{path.name}, line {number}: {' '.join(fields)[:60]!r} is not `date time sensor value`.")
        if names_two_places:
            date, time, place, inner_place, value, *rest = fields
            sensor = f"{place}/{inner_place}"
        else:
            date, time, sensor, value, *rest = fields
        if has_marks:
            activity, under_way = _follow_marks(rest, under_way)
        else:
            activity = " ".join(rest)
        rows[number] = (f"{date} {time}", sensor, value, activity)
    return _as_table(rows, ["time", "sensor", "value", "label"], path)


def _follow_marks(rest: list[str], under_way: list[str]) -> tuple[str, list[str]]:
    """A line's activity, and the activities that are under way after it. `rest` is what follows the line's value.

    The activity that began last counts, and the lines that begin and end it are part of it.
    """
    mark = rest[-1] if rest else ""
    marked_activity = " ".join(rest[:-1])
    under_way = list(under_way)
    if mark == "begin":
        under_way.append(marked_activity)
    activity = under_way[-1] if under_way else ""
    if mark == "end" and marked_activity in under_way:
        under_way.remove(marked_activity)
    return activity, under_way


def _read_intervals(path: Path, columns: list[str]) -> _Intervals:
    """Reads lines of start, end and `columns`. A line that starts with no digit is part of the header."""
    lines = _read_lines(path, separator=r"\s*\t\s*")
    rows = {number: fields for number, fields in lines.items() if fields[0][:1].isdigit()}
    malformed = [number for number, fields in rows.items() if len(fields) != 2 + len(columns)]
    if malformed or not rows:
        number = malformed[0] if malformed else 1
        raise InputError(f"{path.name}, line {number} must hold start, end, {', '.join(columns)}, between tabs.")
    table = _as_table(rows, ["start", "end", *columns], path)
    return _Intervals(table, cells.seconds(table, "start"), cells.seconds(table, "end"))


def _activities_at(time: np.ndarray, diary: _Intervals) -> tuple[Labels, list[str]]:
    """The activity under way at each time, and notes. Where two overlap, the one that began later counts."""
    activities = cells.categories(diary.table, "label")
    codes = np.full(len(time), -1)
    for row in np.argsort(diary.start, kind="stable"):
        is_during = (time >= diary.start[row]) & (time <= diary.end[row])
        codes[is_during] = activities.codes[row]

    notes = []
    num_backwards = int((diary.end < diary.start).sum())
    if num_backwards:
        notes.append(f"Left out {counted(num_backwards, 'activity row')} that end before they start.")
    return Labels(codes, tuple(activities.names), metric="accuracy"), notes


def _in_order_of_time(table: Table, time: np.ndarray, labels: Labels | None, notes: list[str]) -> TimelineRows:
    order = np.argsort(time, kind="stable")
    return TimelineRows(
        table=table.take(order),
        time=time[order],
        dated=True,
        subject=None,
        subjects=(),
        labels=LabelReading(None if labels is None else labels.take(order)),
        splits=(),
        used_columns=[],
        notes=notes,
    )


def _read_lines(path: Path, separator: str) -> Lines:
    """`separator` is a regular expression."""
    open_file = gzip.open if path.suffix == ".gz" else open
    try:
        with open_file(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            stripped = [line.strip() for line in file]
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {path} ({error}).") from error
    lines = {number: re.split(separator, line) for number, line in enumerate(stripped, start=1) if line}
    if not lines:
        raise InputError(f"{path.name} is empty.")
    return lines


def _as_table(rows: Lines, columns: list[str], path: Path) -> Table:
    frame = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns, dtype="str")
    return Table(Cells.of(frame), path.name)
