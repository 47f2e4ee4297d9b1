"""BRIDGE: use EdgeSpec with opening.open_edges, end_columns.find_end_columns and links.read_links."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrun.datasets.own.edges.end_columns import find_end_columns
from gnnrun.datasets.own.edges.ends import Ends
from gnnrun.datasets.own.edges.links import LinkReading, LocatedEnds, read_links
from gnnrun.datasets.own.edges.opening import open_edges
from gnnrun.datasets.own.edges.spec import EdgeLayout, EdgeSpec
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.tables.spelling import Column
from gnnrun.tables.table import Table, TableOptions, as_spelling


@dataclass(kw_only=True)
class EdgeOptions(TableOptions):
    edges: str
    layout: EdgeLayout = "auto"
    weight: Column | None = None

    def spec(self) -> EdgeSpec:
        return EdgeSpec(edges=self.edges, layout=self.layout, weight=self.weight, spelling=as_spelling(self))

    def edge_file(self, known: pd.Series) -> EdgeFile:
        return open_edges(self.spec(), known)

    def ends(self, table: Table) -> Ends:
        return find_end_columns(table, self.spec())

    def read_edges(self, file: EdgeFile, index: np.ndarray, nodes: int, used: list[str]) -> LinkReading:
        return read_links(file, self.spec(), LocatedEnds(Ends(*used), index, nodes))
