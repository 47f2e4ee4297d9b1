"""What the user's tables of readings and of events share: time, subject and label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.errors import InputError, listing
from gnnrun.options import Count, Positive
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.labels import LabelOptions, label_columns, label_names, label_options
from gnnrun.tables.splits import find_split
from gnnrun.tables.table import Column, Table, TableOptions
from gnnrun.tables.times import TIMES, Dates, read_times

SUBJECTS = ("subject", "participant")
LABELS = ("label", "activity", "class")
EARTH_RADIUS = 6_371_000


@dataclass(kw_only=True)
class TimelineTable(LabelOptions):
    path: str
    time: Column | None = None
    dates: Dates = "auto"
    subject: Column | None = None
    label: Column | list[Column] | None = None
    split: Column | None = None
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None

    def timeline(self, *expected: Column | None) -> tuple[Table, dict[str, Any], list[str]]:
        """The table in order of subject and time, the fields of a `Timeline` that it gives, and the columns used."""
        wanted = label_names(self.label)
        table = read_table(self.path, self, [self.time, self.subject, *wanted, *expected, *TIMES])
        time, dated, used, notes = read_times(table, self.time, self.dates)
        subject = (
            table.find(self.subject, *SUBJECTS)
            if self.predicting
            else table.chosen(self.subject, "dataset.subject", *SUBJECTS)
        )
        fields: dict[str, Any] = {"dated": dated, "window": self.window, "stride": self.stride, "inferred_options": {}}
        codes = np.zeros(len(table), dtype=int)
        if subject is not None:
            codes, fields["subjects"] = cells.required_categories(
                table, subject, "is blank, and every row needs a subject."
            )
            used.append(subject)
        order = np.lexsort([time, codes])
        table = table.take(order)
        fields |= {"time": time[order], "subject": None if subject is None else codes[order]}
        if found := label_columns(table, wanted, LABELS, self.predicting):
            labels, said, fields["label_problem"] = self.try_labels(table, found, are_named=bool(wanted))
            if labels is not None:
                fields |= {"labels": labels, "inferred_options": label_options(found, labels)}
            notes += said
            used += found
        if not self.predicting:
            split = find_split(table, self.split, used)
            fields["splits"] = split.parts()
            notes += split.notes
            used += split.columns
        return table, fields | {"notes": [*table.notes, *notes]}, used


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
