"""What tables of readings and of events share: each row has a time, and may have a subject, a label and a part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.labels import LabelReading, LabelSpec, find_label_columns, read_labels
from gnnrun.tables.spelling import Column, Spelling, TrainedColumns, TrainedFormats, found_columns
from gnnrun.tables.splits import NO_SPLIT, find_split
from gnnrun.tables.table import Table, TableSource
from gnnrun.tables.times import USUAL_TIMES, Dates, read_times

USUAL_SUBJECTS = ("subject", "participant")
FILE = "file"
"""As the value of `dataset.subject`, where no column has that name: each file is of one subject."""
USUAL_ACTIVITIES = ("label", "activity", "class")


@dataclass(frozen=True, eq=False, kw_only=True)
class TimelineSpec:
    """`time`, `dates`, `subject` and `split` are the data set's options of those names."""

    source: TableSource
    spelling: Spelling = field(default_factory=Spelling)
    labels: LabelSpec = field(default_factory=LabelSpec)
    time: Column | None = None
    dates: Dates = "auto"
    subject: Column | None = None
    split: Column | None = None
    predicting: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class TimelineRows:
    """A table in order of subject and time. The arrays follow that order."""

    table: Table
    time: np.ndarray
    dated: bool
    """Whether `time` is in seconds since 1970. It goes into the record as it is: see `Times.dated`."""
    subject: np.ndarray | None
    """Each row's position in `subjects`, or None if the table has no such column."""
    subjects: tuple[str, ...]
    labels: LabelReading
    splits: tuple[Parts, ...]
    used_columns: list[str]
    """Those of the time come first."""
    notes: list[str]
    """All that there is to say so far, the notes of the table and of the labels included."""
    columns_by_option: TrainedColumns = field(default_factory=dict)
    """Those of the `time`, of the `date` if that stands apart from the time of day, and of the `subject`."""
    formats: TrainedFormats = field(default_factory=dict)
    """Of the time, and of labels that are numbers."""

    def formats_with(self, numbers: Iterable[str]) -> TrainedFormats:
        """`formats`, and those of these columns of numbers."""
        return self.formats | cells.formats_of(self.table, numbers)

    @property
    def inferred_options(self) -> dict[str, object]:
        """`_has_dates` is no option. It tells those who give new data what the column of times must hold."""
        found = {"trained_columns": self.columns_by_option, "_has_dates": bool(self.dated)}
        return self.labels.inferred_options | found


def read_timeline(spec: TimelineSpec, expected: Sequence[Column | None] = ()) -> TimelineRows:
    """`expected` are names that the caller's own columns may have. They help to find the header."""
    named = [spec.time, spec.subject, *spec.labels.names]
    table = read_table(spec.source, spec.spelling, [*named, *expected, *USUAL_TIMES])
    times = read_times(table, spec.time, spec.dates)
    used = list(times.columns)

    if spec.subject == FILE and table.find(FILE) is None:
        table = table.with_column(FILE, table.file_names())
    subject_column = _find_subject_column(table, spec)
    subject = np.zeros(len(table), dtype=int)
    subjects: tuple[str, ...] = ()
    if subject_column is not None:
        subject, subjects = cells.required_categories(table, subject_column, "is blank, and every row needs a subject.")
        used.append(subject_column)
    order = np.lexsort([times.time, subject])
    table = table.take(order)

    label_columns = find_label_columns(table, spec.labels, USUAL_ACTIVITIES)
    labels = read_labels(table, label_columns, spec.labels)
    has_numeric_labels = labels.labels is not None and labels.labels.classes is None
    used += label_columns
    split = NO_SPLIT if spec.predicting else find_split(table, spec.split, used)
    return TimelineRows(
        table=table,
        time=times.time[order],
        dated=times.dated,
        subject=None if subject_column is None else subject[order],
        subjects=subjects,
        labels=labels,
        splits=split.parts(),
        used_columns=[*used, *split.columns],
        notes=[*table.notes, *times.notes, *labels.notes, *split.notes],
        columns_by_option=dict(zip(("time", "date"), times.columns, strict=False))
        | found_columns(subject=subject_column),
        formats=times.formats | cells.formats_of(table, label_columns if has_numeric_labels else []),
    )


def _find_subject_column(table: Table, spec: TimelineSpec) -> str | None:
    if spec.predicting:  # A new recording may be of one subject, and not say so.
        return table.find(table.as_in_training("subject"), spec.subject, *USUAL_SUBJECTS)
    return table.chosen(spec.subject, "dataset.subject", *USUAL_SUBJECTS)
