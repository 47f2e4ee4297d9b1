"""Tables that say which sensors are joined, or how far apart they are."""

from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data.records import Links
from gnnrun.datasets.own.edges.table import EdgeOptions
from gnnrun.datasets.own.nodes.lookup import locate
from gnnrun.errors import InputError
from gnnrun.options import Layout
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import TableSource


def read_sensor_links(
    source: TableSource, sensors: tuple[str, ...], spelling: Spelling, layout: Layout, are_distances: bool = False
) -> tuple[Links, list[str]]:
    """The links among `sensors`, and notes on how they were read."""
    options = EdgeOptions(edges=str(source), layout=layout, decimal=spelling.decimal, encoding=spelling.encoding)
    known = pd.Series(sensors, dtype="str")
    file = options.edge_file(known)
    if file.positional:
        name = Path(str(source)).name
        raise InputError(f"{name} is a matrix without names. Put the sensors' names in its first row.")
    table = file.edges
    ends = options.ends(table)
    if are_distances:
        spare = [column for column in table.columns if column not in (*ends, "column 1")]
        options.weight = table.find("distance", "cost", "weight", *spare) or table.column(3, "the distances")
    index = np.stack([locate(table, column, table[column], known, "the sensors") for column in ends])
    edges = options.read_edges(file, index, len(sensors), list(ends))
    return edges.links, edges.notes


def read_distances(
    source: TableSource, sensors: tuple[str, ...], spelling: Spelling, layout: Layout
) -> tuple[np.ndarray, list[str]]:
    """Symmetric distances [sensors, sensors], infinite where the table gives none, and notes on how they were read."""
    links, notes = read_sensor_links(source, sensors, spelling, layout, are_distances=True)
    first, second = links.index
    distances = np.full((len(sensors), len(sensors)), np.inf)
    distances[first, second] = links.weight
    distances[second, first] = links.weight
    return distances, notes
