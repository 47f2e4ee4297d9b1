"""A table that says where each sensor is."""

import numpy as np
import pandas as pd

from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import Table, TableSource

EARTH_RADIUS = 6_371_000
"""In metres."""


def read_positions(source: TableSource, sensors: tuple[str, ...], spelling: Spelling) -> np.ndarray:
    """[sensors, axes], from columns x, y and perhaps z, or from latitude and longitude, which become metres."""
    table = read_table(source, spelling, ["sensor", "id", "x", "y", "latitude", "longitude"])
    sensor_column = table.find_or_first("sensor", "sensor id", "id", "name")
    table.refuse(table[sensor_column].duplicated(), sensor_column, "is listed twice. Keep one row.")
    rows = cells.positions_of(pd.Series(sensors, dtype="str"), table[sensor_column])
    if (rows < 0).any():
        raise InputError(f"{table.name} has no position for: {listing(np.array(sensors)[rows < 0])}.")

    longitude = table.find("longitude", "lon", "lng")
    latitude = table.find("latitude", "lat")
    if longitude is None or latitude is None:
        return _coordinates(table, _plain_axes(table, sensor_column))[rows]
    positions = _coordinates(table, [longitude, latitude])[rows]
    are_degrees = np.abs(positions).max() <= 360
    return _degrees_to_metres(positions) if are_degrees else positions


def _plain_axes(table: Table, sensor_column: str) -> list[str]:
    axes = table.find_each(["x", "y", "z"])
    if not axes:
        axes = [column for column in table.columns if column != sensor_column][:3]
    if not axes:
        raise InputError(f"{table.name} needs columns x and y, or latitude and longitude.")
    return axes


def _coordinates(table: Table, axes: list[str]) -> np.ndarray:
    return np.stack([cells.numbers(table, axis, required=True) for axis in axes], axis=1)


def _degrees_to_metres(positions: np.ndarray) -> np.ndarray:
    """A flat map around the mean latitude, where a degree of longitude is shorter than at the equator."""
    angles = np.radians(positions)
    mean_latitude = angles[:, 1].mean()
    return EARTH_RADIUS * angles * [np.cos(mean_latitude), 1]
