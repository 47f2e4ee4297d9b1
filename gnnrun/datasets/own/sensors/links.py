"""Tables that say which sensors are joined, or how far apart they are. They are read as any file of edges is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gnnrun.data.records import Links
from gnnrun.datasets.own.edges.end_columns import ROW_NAMES, find_end_columns
from gnnrun.datasets.own.edges.ends import Ends
from gnnrun.datasets.own.edges.links import LocatedEnds, read_links
from gnnrun.datasets.own.edges.opening import open_edges
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.nodes.lookup import locate
from gnnrun.errors import InputError
from gnnrun.options import Layout
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import Table, TableSource

USUAL_DISTANCES = ("distance", "cost", "weight")


def read_sensor_links(
    source: TableSource, sensors: tuple[str, ...], spelling: Spelling, layout: Layout, are_distances: bool = False
) -> tuple[Links, tuple[str, ...]]:
    """The links among `sensors`, and notes on how they were read. `spelling` is that of the readings.

    With `are_distances` the table must have a column of distances, which become the weights.
    """
    # The header and the blanks of the readings say nothing about this table: there, 0 may be a blank.
    spec = EdgeSpec(
        edges=source, layout=layout, spelling=Spelling(decimal=spelling.decimal, encoding=spelling.encoding)
    )
    known = pd.Series(sensors, dtype="str")
    file = open_edges(spec, known)
    table = file.edges
    if file.positional:
        raise InputError(f"{table.name} is a matrix without names. Put the sensors' names in its first row.")
    ends = find_end_columns(table, spec)
    if are_distances:
        spec = replace(spec, weight=_distance_column(table, ends))
    edge_index = np.stack([locate(table, end, table[end], known, "the sensors") for end in ends])
    reading = read_links(file, spec, LocatedEnds(ends, edge_index, len(sensors)))
    return reading.links, reading.notes


def read_distances(
    source: TableSource, sensors: tuple[str, ...], spelling: Spelling, layout: Layout
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Symmetric distances [sensors, sensors], infinite where the table gives none, and notes on how they were read."""
    links, notes = read_sensor_links(source, sensors, spelling, layout, are_distances=True)
    first, second = links.index
    distances = np.full((len(sensors), len(sensors)), np.inf)
    distances[first, second] = links.weight
    distances[second, first] = links.weight
    return distances, notes


def _distance_column(table: Table, ends: Ends) -> str:
    """One with a usual name, or else the first that is no end of an edge."""
    spare = [column for column in table.columns if column not in (*ends, ROW_NAMES)]
    column = table.find(*USUAL_DISTANCES, *spare)
    if column is None:
        return table.column(3, "the distances")
    return column
