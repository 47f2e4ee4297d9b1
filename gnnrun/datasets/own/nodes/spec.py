"""What to read from a table of nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gnnrun.options import LabelCopies, Layout, RowOrder
from gnnrun.tables.column_kinds import ColumnHints
from gnnrun.tables.labels import USUAL_LABELS, LabelSpec
from gnnrun.tables.spelling import Column, Spelling
from gnnrun.tables.table import Table, TableSource
from gnnrun.tables.times import Dates

Featureless = Literal["auto", "structural", "identity"]


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeSpec:
    """Fields without a docstring are the options of `dataset=csv` with those names."""

    nodes: TableSource | Table
    """A path, a DataFrame, or a table that has been read already."""
    id: Column | None = None
    split: Column | None = None
    features: Sequence[Column] | None = None
    ignore: Sequence[Column] = ()
    categorical: Sequence[Column] = ()
    featureless: Featureless = "auto"
    coordinates: Sequence[Column] = ()
    node_type: Column | None = None
    time: Column | None = None
    """It is passed over if the table has no such column."""
    dates: Dates = "auto"
    graph_id: Column | None = None
    graphs: TableSource | None = None
    label_copies: LabelCopies = "drop"
    row_order: RowOrder = "content"
    layout: Layout = "auto"

    hints: ColumnHints = field(default_factory=ColumnHints)
    """Which columns are text or tags."""
    edge_features: Sequence[Column] = ()
    """The `hints` may name these too."""
    labels: LabelSpec = field(default_factory=LabelSpec)
    """Those of the nodes, or with `graph_id` those of the graphs."""
    spelling: Spelling = field(default_factory=Spelling)
    """How the files are written."""
    has_edges: bool = False
    """Whether edges will refer to the nodes, which must then have ids."""
    split_may_be_elsewhere: bool = False
    """Whether another table may have the column `split`, so that this one need not."""
    further_content: np.ndarray | None = None
    """A number for each row that stands for features in another file. It orders rows that have no ids and are equal."""
    predicting: bool = False
    """Whether the table is new data for a trained model."""

    @property
    def usual_labels(self) -> tuple[str, ...]:
        """The names under which a label is found when none is named."""
        if self.predicting:
            return ()
        if self.coordinates:
            return tuple(name for name in USUAL_LABELS if name != "y")
        return USUAL_LABELS
