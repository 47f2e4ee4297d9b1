"""What to read from a file of edges."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.options import LabelCopies, Layout
from gnnrun.tables.column_kinds import ColumnHints
from gnnrun.tables.labels import LabelSpec
from gnnrun.tables.spelling import Column, Spelling
from gnnrun.tables.table import TableSource
from gnnrun.tables.times import Dates

EdgeLayout = Layout | Literal["matrix", "adjacency_list"]
RepeatedEdges = Literal["all", "first"]
"""Which of the rows for one edge give it its features and its label."""


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgeSpec:
    """Fields without a docstring are the options of `dataset=csv` with those names."""

    edges: TableSource | EdgeFile
    """A path, a DataFrame, or a file that has been opened already."""
    layout: EdgeLayout = "auto"
    source: Column | None = None
    target: Column | None = None
    weight: Column | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    source_type: Column | None = None
    target_type: Column | None = None
    edge_type: Column | None = None
    edge_features: Sequence[Column] = ()
    edge_split: Column | None = None
    time: Column | None = None
    """If the table has this column, each row stays an edge of its own."""
    dates: Dates = "auto"
    outcomes: Sequence[Column] = ()
    graph_id: Column | None = None
    repeated_edges: RepeatedEdges = "all"
    label_copies: LabelCopies = "drop"

    split: Column | None = None
    """Stands in for `edge_split` if the table has such a column. The nodes may have it instead."""
    hints: ColumnHints = field(default_factory=ColumnHints)
    """Which of the `edge_features` are text or tags."""
    further_nodes: Sequence[str] = ()
    """The ids of nodes that no edge need name, for where no table lists the nodes and they are all of one kind."""
    labels: LabelSpec = field(default_factory=LabelSpec)
    """Its `label` is the option `edge_label`, which names one column."""
    spelling: Spelling = field(default_factory=Spelling)
    """How the file is written."""
    predicting: bool = False
    """Whether the file is new data for a trained model."""

    @property
    def edge_label(self) -> Column | None:
        return self.labels.names[0] if self.labels.names else None

    @property
    def end_types(self) -> tuple[Column | None, Column | None]:
        return self.source_type, self.target_type
