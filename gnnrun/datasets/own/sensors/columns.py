"""Which columns of a table of readings belong to which sensor."""

import re
from typing import NamedTuple

from gnnrun.errors import InputError, listing
from gnnrun.tables.column_kinds import judge_columns
from gnnrun.tables.spelling import Column
from gnnrun.tables.table import Table

SENSOR_AND_CHANNEL = (
    r"(?P<sensor>.+?)[_. /](?P<channel>.+)",  # `arm` and `acc_x` in `arm_acc_x`
    r"(?P<sensor>.+)[_. /](?P<channel>.+)",  # `left_arm` and `x` in `left_arm_x`
)


class SensorColumns(NamedTuple):
    by_sensor: dict[str, list[str]]
    """Each sensor has one column for each of `channels`, in that order."""
    channels: tuple[str, ...]
    notes: list[str]


def mapped_sensors(table: Table, mapping: dict[str, list[str]], taken: list[str], predicting: bool) -> SensorColumns:
    """The columns that the user gave for each sensor. `taken` are columns that serve another purpose."""
    if predicting:  # A new recording may lack sensors that the model does not read.
        present = {sensor: names for sensor, names in mapping.items() if all(map(table.find, names))}
        if present:
            mapping = present
    by_sensor = {}
    for sensor, names in mapping.items():
        by_sensor[sensor] = [table.column(name, f"the sensor {sensor}") for name in names]

    widths = {len(columns) for columns in by_sensor.values()}
    all_columns = [column for columns in by_sensor.values() for column in columns]
    if len(widths) != 1 or not all_columns or any(column in taken for column in all_columns):
        raise InputError(
            "Every sensor in dataset.sensors needs the same number of columns, none of them the time or a label."
        )
    channels = tuple(f"channel {number + 1}" for number in range(widths.pop()))
    return SensorColumns(by_sensor, channels, table.unused([*taken, *all_columns]))


def found_sensors(
    table: Table, features: list[Column] | None, ignore: list[Column], taken: list[str], group_by_name: bool
) -> SensorColumns:
    """Each column of numbers as a sensor of its own.

    With `group_by_name`, names such as `arm_x`, `arm_y`, `hip_x` and `hip_y` are sensors and their channels, provided
    that every sensor has every channel.
    """
    columns, notes = _columns_of_numbers(table, features, ignore, taken)
    if group_by_name:
        for pattern in SENSOR_AND_CHANNEL:
            grid = _as_grid(columns, pattern)
            if grid is not None:
                return SensorColumns(grid.by_sensor, grid.channels, notes + grid.notes)
    return SensorColumns({column: [column] for column in columns}, ("value",), notes)


def _columns_of_numbers(
    table: Table, features: list[Column] | None, ignore: list[Column], taken: list[str]
) -> tuple[list[str], list[str]]:
    """The columns that hold readings, and notes on the others."""
    ignored = [table.column(name, "dataset.ignore") for name in ignore]
    offered = table.columns
    if features is not None:
        offered = [table.column(name, "dataset.features") for name in features]
        if any(column in taken for column in offered):
            raise InputError("dataset.features must not hold the time, the subject or a label. Take those out.")
    excluded = {*taken, *ignored}
    candidates = [column for column in offered if column not in excluded]

    kinds = judge_columns(table, candidates, are_named=features is not None)
    columns = [column for column, kind in kinds.used.items() if kind == "number"]
    if not columns:
        raise InputError(f"{table.name} has no column of numbers. For a log of events, use dataset=events.")
    notes = kinds.notes() + table.unused([*taken, *candidates])
    not_numbers = [column for column, kind in kinds.verdicts.items() if kind in ("category", "date")]
    if not_numbers:
        notes.append(f"Left out {listing(not_numbers, 8)}: not numbers.")
    return columns, notes


def _as_grid(columns: list[str], pattern: str) -> SensorColumns | None:
    """None unless the names make a full grid of at least two sensors and two channels."""
    column_of = {}
    for column in columns:
        match = re.fullmatch(pattern, column)
        if match is None:
            return None
        column_of[match["sensor"], match["channel"]] = column
    sensors = tuple(dict.fromkeys(sensor for sensor, _ in column_of))
    channels = tuple(dict.fromkeys(channel for _, channel in column_of))
    is_full = len(sensors) * len(channels) == len(column_of) == len(columns)
    if not is_full or len(sensors) < 2 or len(channels) < 2:
        return None
    by_sensor = {sensor: [column_of[sensor, channel] for channel in channels] for sensor in sensors}
    note = f"Each sensor has the channels {listing(channels, 9)}. For one sensor a column, add dataset.sensors=columns."
    return SensorColumns(by_sensor, channels, [note])
