"""`dataset=events`: the user's log of time, sensor, value and activity, with a row for each report of a sensor."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset
from gnnrun.data.sensors import Events, stretches
from gnnrun.datasets.own.lookalikes import lookalike_notes
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import ClassOrder, Count, Positive
from gnnrun.tables import cells
from gnnrun.tables.labels import LabelSpec, LabelType
from gnnrun.tables.spelling import (
    Blanks,
    Column,
    ColumnOption,
    Decimal,
    LabelOption,
    Spelling,
    TrainedColumns,
    TrainedFormats,
    found_columns,
)
from gnnrun.tables.table import Table, TableOption, TableSource
from gnnrun.tables.timeline import TimelineRows, TimelineSpec, read_timeline
from gnnrun.tables.times import Dates

USUAL_SENSORS = ("sensor", "sensor id", "device", "entity id")
USUAL_VALUES = ("value", "state", "status")
ON = ("on", "open", "opened", "present", "start", "true", "yes", "active", "1")
OFF = ("off", "close", "closed", "absent", "end", "stop", "false", "no", "inactive", "0")
LONGEST_SILENCE = 12 * 3600
"""In seconds. It is the default `gap` of a log with dates."""


@dataclass(frozen=True, eq=False, kw_only=True)
class EventSpec:
    """`timeline` has the source. The other fields are the options of `EventTable`."""

    timeline: TimelineSpec
    sensor: Column | None = None
    value: Column | None = None
    window: int = 30
    stride: int = 5
    gap: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class EventTable(Dataset):
    """A model sees `window` events at a time, and a new window starts every `stride` events.

    No window spans a silence longer than `gap`.
    """

    path: TableOption
    time: ColumnOption | None = None
    dates: Dates = "auto"
    subject: ColumnOption | None = None
    sensor: ColumnOption | None = None
    value: ColumnOption | None = None
    label: LabelOption | None = None
    label_type: LabelType = "auto"
    split: ColumnOption | None = None
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    missing_labels: Blanks | None = None
    class_order: ClassOrder = "training"
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)
    trained_formats: TrainedFormats = field(default_factory=dict)

    def read(self) -> Events:
        return read_events(self.spec(self.path))

    def spec(self, source: TableSource) -> EventSpec:
        """These options, for reading `source`."""
        timeline = TimelineSpec(
            source=source,
            spelling=Spelling(
                header=self.header,
                encoding=self.encoding,
                decimal=self.decimal,
                day_first=self.day_first,
                missing=self.missing,
                trained_columns=self.trained_columns,
                trained_formats=self.trained_formats,
            ),
            labels=LabelSpec(
                label=self.label,
                label_type=self.label_type,
                missing_labels=self.missing_labels,
                class_order=self.class_order,
                predicting=self.predicting,
            ),
            time=self.time,
            dates=self.dates,
            subject=self.subject,
            split=self.split,
            predicting=self.predicting,
        )
        return EventSpec(
            timeline=timeline,
            sensor=self.sensor,
            value=self.value,
            window=self.window,
            stride=self.stride,
            gap=self.gap,
        )


class _Values(NamedTuple):
    """See `Events` for `state` and `number`."""

    state: np.ndarray
    number: np.ndarray
    notes: list[str]


def read_events(spec: EventSpec) -> Events:
    rows = read_timeline(spec.timeline, expected=[spec.sensor, spec.value, *USUAL_SENSORS])
    table = rows.table
    sensor_column = table.chosen(spec.sensor, "dataset.sensor", *USUAL_SENSORS)
    if sensor_column is None:
        sensor_column = table.column("sensor", "dataset.sensor")  # Raises, and lists the columns that there are.
    value_column = table.chosen(spec.value, "dataset.value", *USUAL_VALUES)
    cells.ids(table, sensor_column)  # Refuses a blank sensor.
    if sensor_column in rows.used_columns or value_column in rows.used_columns:
        raise InputError("The sensor and the value must be other columns than the time, subject and label.")

    rows = replace(rows, notes=rows.notes + table.unused([*rows.used_columns, sensor_column, value_column]))
    events = events_of(rows, sensor_column, value_column, window=spec.window, stride=spec.stride, gap=spec.gap)
    columns = rows.columns_by_option | found_columns(sensor=sensor_column, value=value_column)
    formats = rows.formats_with([] if value_column is None else [value_column])
    inferred_options = rows.inferred_options | {"trained_columns": columns, "trained_formats": formats}
    return replace(events, label_problem=rows.labels.problem, inferred_options=inferred_options)


def events_of(
    rows: TimelineRows, sensor_column: str, value_column: str | None, *, window: int, stride: int, gap: float | None
) -> Events:
    """The record of a log whose rows are in order. Without a column of values, each event turns its sensor on."""
    table = rows.table
    sensor, sensor_names = pd.factorize(table[sensor_column], sort=True)
    values = _read_values(table, value_column)
    if gap is None:
        gap = LONGEST_SILENCE if rows.dated else np.inf
    stretch = stretches(rows.time, rows.subject, gap)
    summary = (
        f"{table.name}: {counted(len(table), 'event')} of {counted(len(sensor_names), 'sensor')}, in "
        f"{counted(stretch[-1] + 1, 'unbroken run')}."
    )
    return Events(
        time=rows.time,
        dated=rows.dated,
        subject=rows.subject,
        subjects=rows.subjects,
        labels=rows.labels.labels,
        splits=rows.splits,
        sensor=sensor,
        sensors=tuple(sensor_names),
        state=values.state,
        number=values.number,
        stretch=stretch,
        window=window,
        stride=stride,
        notes=(*rows.notes, *values.notes, *lookalike_notes(sensor_names, "sensors"), summary),
    )


def _read_values(table: Table, column: str | None) -> _Values:
    if column is None:
        return _Values(state=np.ones(len(table)), number=np.full(len(table), np.nan), notes=[])
    text = table[column]
    lower_case = text.str.lower()
    state = np.select([lower_case.isin(ON), lower_case.isin(OFF)], [1.0, -1.0], default=0.0)
    number, is_word = cells.try_numbers(table, column)

    notes = []
    other_words = sorted(set(text[is_word & (state == 0)]))
    if other_words:
        notes.append(f"Values that are neither on, off nor a number count as plain events: {listing(other_words, 6)}.")
    return _Values(state, np.where(is_word, np.nan, number), notes)
