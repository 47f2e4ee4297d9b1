"""The options of `dataset=csv`: which have no effect, and which reader gets each."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from gnnrun.datasets.own.edges.spec import EdgeLayout, EdgeSpec, RepeatedEdges
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.datasets.own.node_features.forms import Form
from gnnrun.datasets.own.node_features.matching import RowsBy
from gnnrun.datasets.own.node_features.sources import FeatureOption
from gnnrun.datasets.own.node_features.spec import FeatureSpec
from gnnrun.datasets.own.nodes.spec import Featureless, NodeSpec
from gnnrun.errors import InputError
from gnnrun.options import ClassOrder, LabelCopies, RowOrder
from gnnrun.tables.column_kinds import ColumnHints, Preprocessing
from gnnrun.tables.event_times import is_named
from gnnrun.tables.labels import LabelSpec, LabelType
from gnnrun.tables.spelling import (
    Blanks,
    Column,
    ColumnOption,
    ColumnsOption,
    Decimal,
    LabelOption,
    Spelling,
    TrainedColumns,
    TrainedFormats,
)
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, TableOption, TableSource
from gnnrun.tables.times import Dates

NODE_OPTIONS = ("id", "label", "features", "ignore", "categorical", "coordinates", "node_type", "graph_id", "node_time")
EDGE_OPTIONS = (
    "source",
    "target",
    "weight",
    "directed",
    "edge_type",
    "edge_features",
    "edge_label",
    "edge_split",
    "bipartite",
    "source_type",
    "target_type",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class TableOptions:
    """docs/own-data.md says what each means."""

    nodes: TableOption | None = None
    edges: TableOption | None = None
    # The nodes.
    id: ColumnOption | None = None
    label: LabelOption | None = None
    label_type: LabelType = "auto"
    class_order: ClassOrder = "training"
    split: ColumnOption | None = None
    features: ColumnsOption | None = None
    ignore: ColumnsOption = field(default_factory=list)
    categorical: ColumnsOption = field(default_factory=list)
    text: ColumnsOption = field(default_factory=list)
    tags: ColumnsOption = field(default_factory=list)
    preprocessing: Preprocessing = "auto"
    featureless: Featureless = "auto"
    coordinates: ColumnsOption = field(default_factory=list)
    node_type: ColumnOption | None = None
    label_copies: LabelCopies = "drop"
    row_order: RowOrder = "content"
    # Features in a file of their own.
    node_features: FeatureOption | None = None
    node_features_as: Form | Literal["auto"] = "auto"
    node_features_by: RowsBy = "auto"
    # The edges.
    layout: EdgeLayout = "auto"
    source: ColumnOption | None = None
    target: ColumnOption | None = None
    weight: ColumnOption | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    source_type: ColumnOption | None = None
    target_type: ColumnOption | None = None
    edge_type: ColumnOption | None = None
    edge_features: ColumnsOption = field(default_factory=list)
    edge_label: ColumnOption | None = None
    edge_split: ColumnOption | None = None
    repeated_edges: RepeatedEdges = "all"
    # Time. The command line fills in a column with a usual name, and so here None is none.
    time: ColumnOption | None = None
    node_time: ColumnOption | None = None
    outcomes: ColumnsOption = field(default_factory=list)
    dates: Dates = "auto"
    # Many graphs.
    graph_id: ColumnOption | None = None
    graphs: TableOption | None = None
    # How the files are written.
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    missing_labels: Blanks | None = None
    # Set by the runner, when the files are new data for a trained model.
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)
    trained_formats: TrainedFormats = field(default_factory=dict)
    node_features_keys: list[str] = field(default_factory=list)

    def _refuse_idle_options(self, has_nodes: bool, has_edges: bool) -> None:
        if self.predicting:  # The options are those of training, which may have had a table more.
            self._require_nodes_of_training(has_nodes)
            return
        if not has_edges:
            for option in EDGE_OPTIONS:
                self._refuse_if_set(option, without="edges")
        if not has_nodes:
            for option in NODE_OPTIONS:
                self._refuse_if_set(option, without="nodes")
        if not has_nodes and self.edge_split is not None:
            self._refuse_if_set("split", without="nodes")
        if self.graph_id is None:
            self._refuse_if_set("graphs", without="graph_id")
        elif is_named(self.time) or self.node_time is not None:
            raise InputError("Times are for one network, and dataset.graph_id makes many graphs. Leave one out.")
        if not is_named(self.time):
            self._refuse_if_set("outcomes", without="time")
        if self.time == NO_COLUMN and self.node_time is not None:
            raise InputError("dataset.time=none sets all times aside, and dataset.node_time names some. Keep one.")
        if self.dates != "auto" and not is_named(self.time) and self.node_time is None:
            self._refuse_if_set("dates", without="time")

    def _require_nodes_of_training(self, has_nodes: bool) -> None:
        # A model that was trained without features has saved another value than `auto`.
        reads_columns = self.featureless == "auto" or self.graph_id is not None or self.coordinates
        if not has_nodes and reads_columns:
            raise InputError("The model was trained with a table of nodes. Give dataset.nodes=FILE too.")

    def _refuse_if_set(self, option: str, without: str) -> None:
        value = getattr(self, option)
        is_set = isinstance(value, pd.DataFrame) or (bool(value) and value != NO_COLUMN)
        if is_set:
            raise InputError(
                f"dataset.{option} has no effect without dataset.{without}. Give that too, or leave it out."
            )

    def _node_spec(self, nodes: TableSource | Table, has_edges: bool, time: Column | None = None) -> NodeSpec:
        edges_may_have_split = has_edges and self.edge_split is None and self.graph_id is None
        return NodeSpec(
            nodes=nodes,
            id=self.id,
            split=self.split,
            features=self.features,
            ignore=self.ignore,
            categorical=self.categorical,
            featureless=self.featureless,
            coordinates=self.coordinates,
            node_type=self.node_type,
            time=time,
            dates=self.dates,
            graph_id=self.graph_id,
            graphs=self.graphs,
            label_copies=self.label_copies,
            row_order=self.row_order,
            layout="plain" if self.layout == "plain" else "auto",
            hints=self._hints(),
            edge_features=[*self.edge_features, *self.outcomes],
            labels=self._label_spec(self.label),
            spelling=self._spelling(),
            has_edges=has_edges,
            split_may_be_elsewhere=edges_may_have_split and self.split != NO_COLUMN,
            predicting=self.predicting,
        )

    def _edge_spec(self, edges: TableSource | EdgeFile) -> EdgeSpec:
        return EdgeSpec(
            edges=edges,
            layout=self.layout,
            source=self.source,
            target=self.target,
            weight=self.weight,
            directed=self.directed,
            bipartite=self.bipartite,
            source_type=self.source_type,
            target_type=self.target_type,
            edge_type=self.edge_type,
            edge_features=self.edge_features,
            edge_split=self.edge_split,
            time=self.time,
            dates=self.dates,
            outcomes=self.outcomes,
            graph_id=self.graph_id,
            repeated_edges=self.repeated_edges,
            label_copies=self.label_copies,
            split=self.split,
            hints=self._hints(),
            labels=self._label_spec(self.edge_label),
            spelling=self._spelling(),
            predicting=self.predicting,
        )

    def _hints(self) -> ColumnHints:
        return ColumnHints(self.text, self.tags, is_plain=self.preprocessing == "plain")

    def _feature_spec(self) -> FeatureSpec:
        return FeatureSpec(
            form=self.node_features_as,
            rows_by=self.node_features_by,
            trained_keys=self.node_features_keys,
            hints=ColumnHints(is_plain=self.preprocessing == "plain"),
            spelling=self._spelling(),
            predicting=self.predicting,
        )

    def _label_spec(self, label: Column | list[Column] | None) -> LabelSpec:
        return LabelSpec(
            label=label,
            label_type=self.label_type,
            missing_labels=self.missing_labels,
            class_order=self.class_order,
            predicting=self.predicting,
        )

    def _spelling(self) -> Spelling:
        return Spelling(
            header=self.header,
            encoding=self.encoding,
            decimal=self.decimal,
            day_first=self.day_first,
            missing=self.missing,
            trained_columns=self.trained_columns,
            trained_formats=self.trained_formats,
            tags=tuple(self.tags),
            finds_tags=self.preprocessing != "plain",
        )
