"""Records of sensor data."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gnnrun.data.records import NOT_CONTENT, Labels, Links, Parts, Record

DAY = 86_400


@dataclass(frozen=True, eq=False, kw_only=True)
class Timeline(Record):
    """Rows in order of subject, then time. A window never leaves its `stretch`, which ends at every gap.

    `time` is in seconds since 1970 if `dated`, and in any unit otherwise.
    """

    time: np.ndarray
    dated: bool
    stretch: np.ndarray
    sensors: tuple[str, ...]
    window: int
    stride: int
    labels: Labels | None = None
    subject: np.ndarray | None = None
    subjects: tuple[str, ...] = ()
    positions: np.ndarray | None = None
    splits: tuple[Parts, ...] = ()

    def __len__(self) -> int:
        return len(self.time)


@dataclass(frozen=True, eq=False, kw_only=True)
class Series(Timeline):
    """Readings [time, sensors, channels] at a regular rate, NaN where blank. `distances` [sensors, sensors] are
    infinite where unknown."""

    values: np.ndarray
    channels: tuple[str, ...] = ("value",)
    links: Links | None = None
    distances: np.ndarray | None = None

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
    """A row is one report of one sensor. `state` is 1 for on, −1 for off and 0 for neither; `number` is NaN if the
    value was a word."""

    sensor: np.ndarray
    state: np.ndarray
    number: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Scans(Record):
    """Signal strengths [scans, access points] in dBm, NaN where not heard. `labels` are positions, and `places` name
    each scan's building and floor, joined by a slash."""

    ids: np.ndarray
    strength: np.ndarray
    sensors: tuple[str, ...]
    labels: Labels | None = None
    places: np.ndarray | None = None
    positions: np.ndarray | None = None
    splits: tuple[Parts, ...] = ()
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)


def stretches(time: np.ndarray, subject: np.ndarray | None, gap: float, broken: Any = None) -> np.ndarray:
    """A new stretch starts with each subject, after a wait longer than `gap`, and at and after each `broken` row."""
    new = np.diff(time) > gap
    if subject is not None:
        new |= np.diff(subject) != 0
    if broken is not None:
        new |= broken[1:] | broken[:-1]
    return np.concatenate([[0], np.cumsum(new)])
