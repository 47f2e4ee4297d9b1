"""`dataset=csv`: the user's own tables of nodes and edges, or a file in a graph format."""

from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from gnnrun.data.composite import IdentityFeatures
from gnnrun.data.records import Collection, Dataset, Network
from gnnrun.datasets.own.edges.opening import open_edges
from gnnrun.datasets.own.edges.read import Edges, read_edges
from gnnrun.datasets.own.edges.spec import EdgeLayout, EdgeSpec, RepeatedEdges
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.datasets.own.graph_files.tool_exports import EDGE_TYPES, neo4j_types
from gnnrun.datasets.own.node_features.forms import Form
from gnnrun.datasets.own.node_features.matching import RowsBy, content_codes, nodes_named_by
from gnnrun.datasets.own.node_features.read import add_features
from gnnrun.datasets.own.node_features.sources import ById, ByRow, FeatureOption, open_features
from gnnrun.datasets.own.node_features.spec import FeatureSpec
from gnnrun.datasets.own.nodes.features import tag_columns
from gnnrun.datasets.own.nodes.opening import open_nodes
from gnnrun.datasets.own.nodes.read import Nodes, describe_nodes, read_nodes
from gnnrun.datasets.own.nodes.spec import Featureless, NodeSpec
from gnnrun.errors import InputError
from gnnrun.options import ClassOrder, LabelCopies, RowOrder
from gnnrun.tables.column_kinds import ColumnHints, Preprocessing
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
)
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, TableOption, TableSource

NODE_OPTIONS = ("id", "label", "features", "ignore", "categorical", "coordinates", "node_type", "graph_id")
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
class UserTables(Dataset):
    """One graph, or with `graph_id` many. docs/own-data.md says what each option means.

    The reading is done by `read_nodes` and `read_edges`. This class hands each its options, and joins the results.
    """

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
    node_features_keys: list[str] = field(default_factory=list)

    def read(self) -> Network | Collection:
        source = self._open_features()
        nodes, edges = self._read_nodes_and_edges(source)
        network = nodes.network
        notes = nodes.notes
        inferred_options = dict(nodes.inferred_options)
        if network.features is None:
            featureless = self._choose_featureless(edges)
            inferred_options["featureless"] = featureless
            if featureless == "identity" and source is None:
                network = replace(network, features=IdentityFeatures(network.ids))
        if edges is not None:
            network = _with_edges(network, edges)
            notes += edges.reading.notes
            inferred_options |= edges.reading.inferred_options
        tags = tag_columns(network)
        if tags:  # In a few new rows, lists that happen to have one length would be taken for an embedding.
            inferred_options["tags"] = tags
        if source is not None:
            added = add_features(network, nodes.index, source, self._feature_spec())
            network = added.network
            notes += tuple(added.notes)
            inferred_options |= added.inferred_options

        return replace(
            _as_record(network, nodes),
            labels=nodes.targets.labels.labels,
            label_problem=nodes.targets.labels.problem,
            splits=nodes.targets.splits,
            drops_label_copies=self.label_copies == "drop" and self.features is None,
            notes=notes,
            inferred_options=inferred_options,
        )

    def _open_features(self) -> ById | ByRow | None:
        self._feature_spec().require_effect(self.node_features is not None, self.featureless)
        return None if self.node_features is None else open_features(self.node_features, self.encoding)

    def _read_nodes_and_edges(self, features: ById | ByRow | None) -> tuple[Nodes, Edges | None]:
        node_table, edge_source = self._open_first_file()
        self._refuse_idle_options(has_nodes=node_table is not None, has_edges=edge_source is not None)
        if edge_source is None:
            assert node_table is not None, "a file without nodes is a file of edges"
            further_content = content_codes(features.matrix) if isinstance(features, ByRow) else None
            spec = replace(self._node_spec(node_table, has_edges=False), further_content=further_content)
            return read_nodes(spec), None
        if node_table is None:
            further_nodes = () if features is None else nodes_named_by(features)
            edges = read_edges(replace(self._edge_spec(edge_source), further_nodes=further_nodes))
            self._require_split_column(edges.table, edges)
            spec = replace(self._node_spec(edges.nodes.table, has_edges=True), split=None)
            return describe_nodes(edges.nodes, spec), edges

        nodes = read_nodes(self._node_spec(node_table, has_edges=True))
        del node_table  # The nodes have a sorted copy, and the edges may need the memory.
        edges = read_edges(self._edge_spec(edge_source), nodes.index)
        self._require_split_column(nodes.index.table, edges)
        return nodes, edges

    def _open_first_file(self) -> tuple[Table | None, TableSource | EdgeFile | None]:
        """The table of nodes, and where the edges come from. Either option may name a file that holds both."""
        if self.nodes is not None:
            opened = open_nodes(self._node_spec(self.nodes, has_edges=self.edges is not None))
            if isinstance(opened, Table):
                return opened, self.edges
            has_other_edges = self.edges is not None and not _is_same_source(self.edges, self.nodes)
            return opened.nodes, self.edges if has_other_edges else opened
        if self.edges is not None:
            file = open_edges(self._edge_spec(self.edges))
            return file.nodes, file
        raise InputError("dataset=csv needs dataset.nodes=FILE, dataset.edges=FILE, or both.")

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

    def _require_split_column(self, table: Table, edges: Edges) -> None:
        """`split` may name a column of the nodes or of the edges, so neither reader can refuse it alone."""
        if self.split is None or self.split == NO_COLUMN:
            return
        # New files need no split, and that of many graphs has been read with their labels.
        if self.predicting or self.graph_id is not None:
            return
        if edges.table.find(self.split) is None:
            table.column(self.split, "dataset.split")

    def _choose_featureless(self, edges: Edges | None) -> Featureless:
        """Nodes that are joined by typed edges get a learned row each, as the entities of a knowledge graph do."""
        if self.featureless != "auto":
            return self.featureless
        if edges is None or self.graph_id is not None or self.edge_type == NO_COLUMN:
            return "structural"
        has_types = self.edge_type is not None or neo4j_types(edges.table, EDGE_TYPES) is not None
        return "identity" if has_types else "structural"

    def _node_spec(self, nodes: TableSource | Table, has_edges: bool) -> NodeSpec:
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
            graph_id=self.graph_id,
            graphs=self.graphs,
            label_copies=self.label_copies,
            row_order=self.row_order,
            layout="plain" if self.layout == "plain" else "auto",
            hints=self._hints(),
            edge_features=self.edge_features,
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
            tags=tuple(self.tags),
            finds_tags=self.preprocessing != "plain",
        )


def _is_same_source(first: TableSource, second: TableSource) -> bool:
    if isinstance(first, pd.DataFrame) or isinstance(second, pd.DataFrame):
        return first is second
    return first == second


def _with_edges(network: Network, edges: Edges) -> Network:
    reading = edges.reading
    return replace(
        network, links=reading.links, edge_rows=reading.rows, edge_features=reading.features, kinds=edges.kinds
    )


def _as_record(network: Network, nodes: Nodes) -> Network | Collection:
    graphs = nodes.graphs
    if graphs is None:
        return network
    return Collection(ids=graphs.ids, network=network, sizes=graphs.sizes, file_order=graphs.file_order)
