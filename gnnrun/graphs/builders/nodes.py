"""What a builder is told about the nodes that it is to join. Each kind of data has its own."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gnnrun.data.records import Links
from gnnrun.data.sensors import Series


@dataclass(frozen=True, eq=False, kw_only=True)
class Nodes:
    given: Links | None = None
    """The edges that came with the data."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Points(Nodes):
    """The nodes of a network, or of a collection of graphs."""

    coordinates: np.ndarray | sparse.csr_array | None
    """[num_nodes, dimensions]: positions, or else scaled features."""
    graph_sizes: np.ndarray | None = None
    """In a collection, whose graphs lie end to end. No edge may join two of them."""
    members: dict[str, sparse.csr_array] | None = None
    """For each column that `graph=shared` names, [num_nodes, values]: not zero where the node has the value."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Readings(Nodes):
    """The sensors of a series."""

    series: Series
    """For the sensors' names and places. Its values include the test part, and must not be read."""
    values: np.ndarray
    """[steps, sensors, channels]: the training rows, scaled."""
    follows: np.ndarray
    """[steps − 1]: whether the next of those rows comes right after this one."""

    @classmethod
    def at(cls, rows: np.ndarray, series: Series, scaled: np.ndarray) -> "Readings":
        """`scaled` are the values at `rows`. Rows without any reading are left out."""
        has_readings = ~np.isnan(series.values[rows]).all((1, 2))
        rows = rows[has_readings]
        follows = (np.diff(rows) == 1) & (np.diff(series.stretch[rows]) == 0)
        return cls(given=series.links, series=series, values=scaled[has_readings], follows=follows)


@dataclass(frozen=True, eq=False, kw_only=True)
class AccessPoints(Nodes):
    positions: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class ReportingSensors(Nodes):
    """The sensors of an event log. The arrays have an entry for each training event."""

    num_sensors: int
    sensor: np.ndarray
    time: np.ndarray
    number: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class EventsInWindows(Nodes):
    """Each event of some windows is a node."""

    steps_back: np.ndarray
    """[windows, events]: how many events earlier the same sensor last reported, or 0 if not in this window."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RatedItems(Nodes):
    """Both matrices are [users, items], of the training ratings."""

    ratings: sparse.csr_array
    is_rated: sparse.csr_array

    def only(self, items: np.ndarray) -> "RatedItems":
        return RatedItems(ratings=self.ratings[:, items], is_rated=self.is_rated[:, items])
