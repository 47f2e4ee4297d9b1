"""What the user's tables of readings and of events share: time, subject and label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.table import Column, Table, TableOptions
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import LabelType, label_columns, label_names, label_options, read_labels
from gnnrun.errors import InputError, listing
from gnnrun.options import Count, Positive

TIMES = ("time", "timestamp", "datetime", "date")
SUBJECTS = ("subject", "participant")
LABELS = ("label", "activity", "class")
EARTH_RADIUS = 6_371_000
UNIX_TIMES = (1e8, 1e10)


@dataclass(kw_only=True)
class TimelineTable(TableOptions):
    path: str
    time: Column | None = None
    subject: Column | None = None
    label: Column | list[Column] | None = None
    label_type: LabelType = "auto"
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None
    predicting: bool = False

    def timeline(self, *expected: Column | None) -> tuple[Table, dict[str, Any], list[str]]:
        """The table in order of subject and time, the fields of a `Timeline` that it gives, and the columns used."""
        wanted = label_names(self.label)
        table = read_table(self.path, self, [self.time, self.subject, *wanted, *expected, *TIMES])
        time, dated, used, notes = self._times(table)
        subject = (
            table.find(self.subject, *SUBJECTS)
            if self.predicting
            else table.chosen(self.subject, "dataset.subject", *SUBJECTS)
        )
        fields: dict[str, Any] = {"dated": dated, "window": self.window, "stride": self.stride, "settled": {}}
        codes = np.zeros(len(table), dtype=int)
        if subject is not None:
            codes, names, _ = cells.categories(table, subject)
            table.refuse(codes < 0, subject, "is blank, and every row needs a subject.")
            fields["subjects"] = tuple(names)
        order = np.lexsort([time, codes])
        table = table.take(order)
        fields |= {"time": time[order], "subject": None if subject is None else codes[order]}
        if found := label_columns(table, wanted, LABELS, self.predicting):
            fields["labels"], said = read_labels(table, found, self.label_type)
            fields["settled"] = label_options(found, fields["labels"])
            notes += said
        return table, fields | {"notes": [*table.notes, *notes]}, [*used, *found, *filter(None, [subject])]

    def _times(self, table: Table) -> tuple[np.ndarray, bool, list[str], list[str]]:
        column = table.chosen(self.time, "dataset.time", *TIMES) or next(
            (name for name in table.columns[:2] if cells.looks_like_dates(table, name)), None
        )
        if column is None:
            return (
                np.arange(len(table), dtype=float),
                False,
                [],
                ["There is no time column, so rows are taken as evenly spaced. To name one, set dataset.time."],
            )
        used, day = [column], table.find("date")
        # Times of day, with the date in a column of its own or absent.
        if table[column].head(200).str.match(r"\d\d?:\d\d").mean() > 0.5:
            joined = (table[day] if day else "2000-01-01") + " " + table[column]
            table, used = table.with_column(column, joined), [column, *filter(None, [day])]
        dated = cells.looks_like_dates(table, column)
        time = cells.seconds(table, column) if dated else cells.numbers(table, column, "Times are dates, or numbers.")
        table.refuse(np.isnan(time), column, "is blank, and every row needs a time.")
        for per_second in (1, 1000):
            if not dated and UNIX_TIMES[0] < time.min() / per_second and time.max() / per_second < UNIX_TIMES[1]:
                time, dated = time / per_second, True
        return time, dated, used, []


def read_positions(path: str | None, sensors: tuple[str, ...], options: TableOptions) -> np.ndarray | None:
    """From a table of sensor and x, y (and z), or latitude and longitude, which become metres."""
    if path is None:
        return None
    table = read_table(path, options, ["sensor", "id", "x", "y", "latitude", "longitude"])
    name = table.find("sensor", "sensor id", "id", "name") or table.columns[0]
    table.refuse(table[name].duplicated(), name, "is listed twice. Keep one row.")
    rows = cells.positions_of(pd.Series(sensors, dtype="str"), table[name])
    if (rows < 0).any():
        raise InputError(f"{table.path.name} has no position for: {listing(np.array(sensors)[rows < 0])}.")
    globe = [table.find("longitude", "lon", "lng"), table.find("latitude", "lat")]
    axes = (
        list(filter(None, globe if all(globe) else map(table.find, "xyz")))
        or [column for column in table.columns if column != name][:3]
    )
    if not axes:
        raise InputError(f"{table.path.name} needs columns x and y, or latitude and longitude.")
    positions = np.stack([cells.numbers(table, axis, required=True) for axis in axes], axis=1)[rows]
    if all(globe) and np.abs(positions).max() <= 360:
        angles = np.radians(positions)
        return EARTH_RADIUS * angles * [np.cos(angles[:, 1].mean()), 1]
    return positions
