"""`dataset=events`: the user's log of time, sensor, value and activity."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset
from gnnrun.data.sensors import Events, stretches
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import Text
from gnnrun.tables import cells
from gnnrun.tables.table import Column, Table
from gnnrun.tables.timeline import TimelineTable

ON = ("on", "open", "opened", "present", "start", "true", "yes", "active", "1")
OFF = ("off", "close", "closed", "absent", "end", "stop", "false", "no", "inactive", "0")
SENSORS, VALUES = ("sensor", "sensor id", "device", "entity id"), ("value", "state", "status")
LONGEST_SILENCE = 12 * 3600


@dataclass(kw_only=True)
class EventTable(TimelineTable, Dataset):
    sensor: Annotated[Column, Text.NAME] | None = None
    value: Annotated[Column, Text.NAME] | None = None

    def read(self) -> Events:
        table, fields, used = self.timeline(self.sensor, self.value, *SENSORS)
        sensor = table.chosen(self.sensor, "dataset.sensor", *SENSORS) or table.column("sensor", "dataset.sensor")
        value = table.chosen(self.value, "dataset.value", *VALUES)
        cells.ids(table, sensor)
        if {sensor, value} & set(used):
            raise InputError("The sensor and the value must be other columns than the time, subject and label.")
        fields["notes"] += table.unused([*used, sensor, value])
        return events_of(table, sensor, value, self.gap, **fields)


def events_of(table: Table, sensor: str, value: str | None, gap: float | None, **fields: Any) -> Events:
    """`table` is in order of subject and time, and `fields` are those of a `Timeline`."""
    codes, names = pd.factorize(table[sensor], sort=True)
    state, number, notes = np.ones(len(table)), np.full(len(table), np.nan), list(fields.pop("notes", ()))
    if value is not None:
        words = table[value].str.lower()
        state = words.isin(ON).to_numpy() - 1.0 * words.isin(OFF).to_numpy()
        number, unread = cells.try_numbers(table, value)
        number = np.where(unread, np.nan, number)
        if other := sorted(set(table[value][unread & (state == 0)])):
            notes.append(f"Values that are neither on, off nor a number count as plain events: {listing(other, 6)}.")
    stretch = stretches(fields["time"], fields.get("subject"), gap or (LONGEST_SILENCE if fields["dated"] else np.inf))
    notes.append(
        f"{table.path.name}: {counted(len(table), 'event')} of {counted(len(names), 'sensor')}, in "
        f"{counted(stretch[-1] + 1, 'unbroken run')}."
    )
    return Events(
        sensor=codes, sensors=tuple(names), state=state, number=number, stretch=stretch, notes=tuple(notes), **fields
    )
