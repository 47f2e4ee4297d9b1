"""The records that data sets of sensor data return: regular series, logs of events, and WiFi scans.

A record's fingerprint hashes its fields by name and in order, and runs save it. So fields keep their names and places.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from gnnrun.data.fingerprint import NOT_CONTENT
from gnnrun.data.records import Labels, Links, Parts, Record

DAY = 86_400
"""In seconds."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline(Record):
    """A recording that is cut into windows. Its rows are in order of subject, then time."""

    time: np.ndarray
    """[num_rows]: in seconds since 1970 if `dated`, and in any unit otherwise."""
    dated: bool
    stretch: np.ndarray
    """[num_rows]: which unbroken stretch of the recording each row lies in. A window never leaves its stretch."""
    sensors: tuple[str, ...]
    window: int
    """The number of rows in a window."""
    stride: int
    """The number of rows from one window to the next."""
    labels: Labels | None = None
    """One for each row."""
    subject: np.ndarray | None = None
    """[num_rows]: who or what was recorded, as an index into `subjects`."""
    subjects: tuple[str, ...] = ()
    positions: np.ndarray | None = None
    """[num_sensors, num_dimensions]"""
    splits: tuple[Parts, ...] = ()

    def __len__(self) -> int:
        return len(self.time)


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Timeline):
    """Readings of all sensors at a regular rate."""

    values: np.ndarray
    """[num_rows, num_sensors, num_channels], NaN where blank."""
    channels: tuple[str, ...] = ("value",)
    links: Links | None = None
    """Edges between the sensors, if the data comes with any."""
    distances: np.ndarray | None = None
    """[num_sensors, num_sensors], infinite where unknown."""

    def only(self, sensors: list[str]) -> "Series":
        """The recording of some of the sensors, in the order that they have here."""
        kept = np.flatnonzero(np.isin(self.sensors, sensors))
        if len(kept) == len(self.sensors):
            return self
        return replace(
            self,
            sensors=tuple(self.sensors[index] for index in kept),
            values=self.values[:, kept],
            links=None if self.links is None else self.links.among(kept, len(self.sensors)),
            positions=None if self.positions is None else self.positions[kept],
            distances=None if self.distances is None else self.distances[np.ix_(kept, kept)],
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Events(Timeline):
    """A log in which each row is one report of one sensor."""

    sensor: np.ndarray
    """[num_rows]: an index into `sensors`."""
    state: np.ndarray
    """[num_rows]: 1 for on, −1 for off and 0 for neither."""
    number: np.ndarray
    """[num_rows]: the value that was reported, or NaN if it was a word."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scans(Record):
    """WiFi scans, each of which says how well the access points were heard from one spot."""

    ids: np.ndarray
    strength: np.ndarray
    """[num_scans, num_access_points] in dBm, NaN where not heard."""
    sensors: tuple[str, ...]
    """The names of the access points."""
    labels: Labels | None = None
    """The position at which each scan was taken."""
    places: np.ndarray | None = None
    """[num_scans]: the building and floor, joined by a slash."""
    positions: np.ndarray | None = None
    """[num_access_points, num_dimensions], if the data says where they are."""
    splits: tuple[Parts, ...] = ()
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """The scans in the order of the user's file."""


def stretches(time: np.ndarray, subject: np.ndarray | None, gap: float, broken: ArrayLike | None = None) -> np.ndarray:
    """Numbers the unbroken stretches of a recording, and returns that of each row.

    A new one starts with each subject and after each wait longer than `gap`. A row that is marked as `broken` is a
    stretch of its own.
    """
    starts_anew = np.diff(time) > gap
    if subject is not None:
        starts_anew |= np.diff(subject) != 0
    if broken is not None:
        is_broken = np.asarray(broken)
        starts_anew |= is_broken[1:] | is_broken[:-1]
    return np.concatenate([[0], np.cumsum(starts_anew)])
