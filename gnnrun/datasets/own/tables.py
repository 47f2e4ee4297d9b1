"""`dataset=csv`: the user's own tables of nodes and edges, or a file in a graph format."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from gnnrun.data.features.composite import IdentityFeatures
from gnnrun.data.history import History
from gnnrun.data.records import Collection, Dataset, Network
from gnnrun.datasets.own.edges.opening import open_edges
from gnnrun.datasets.own.edges.read import Edges, read_edges
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.datasets.own.graph_files.tool_exports import EDGE_TYPES, neo4j_types
from gnnrun.datasets.own.histories import history_of
from gnnrun.datasets.own.node_features.matching import content_codes, nodes_named_by
from gnnrun.datasets.own.node_features.read import add_features
from gnnrun.datasets.own.node_features.sources import ById, ByRow, open_features
from gnnrun.datasets.own.nodes.features import tag_columns
from gnnrun.datasets.own.nodes.opening import open_nodes
from gnnrun.datasets.own.nodes.read import Nodes, describe_nodes, read_nodes
from gnnrun.datasets.own.nodes.spec import Featureless
from gnnrun.datasets.own.table_options import TableOptions
from gnnrun.errors import InputError
from gnnrun.tables.event_times import require_one_clock
from gnnrun.tables.spelling import (
    Column,
    is_position,
)
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, TableSource


@dataclass(frozen=True, eq=False, kw_only=True)
class UserTables(TableOptions, Dataset):
    """One graph, or with `graph_id` many. It joins what `read_nodes` and `read_edges` make of the files."""

    def read(self) -> Network | Collection | History:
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
            inferred_options = _merged(inferred_options, edges.reading.inferred_options)
        tags = tag_columns(network)
        if tags:  # In a few new rows, lists that happen to have one length would be taken for an embedding.
            inferred_options["tags"] = tags
        if source is not None:
            added = add_features(network, nodes.index, source, self._feature_spec())
            network = added.network
            notes += tuple(added.notes)
            inferred_options |= added.inferred_options

        record = replace(
            _as_record(network, nodes),
            labels=nodes.targets.labels.labels,
            label_problem=nodes.targets.labels.problem,
            splits=nodes.targets.splits,
            drops_label_copies=self.label_copies == "drop" and self.features is None,
            notes=notes,
            inferred_options=inferred_options,
        )
        return self._with_times(record, nodes, edges) if isinstance(record, Network) else record

    def _with_times(self, network: Network, nodes: Nodes, edges: Edges | None) -> Network | History:
        events = None if edges is None else edges.reading.events
        if self.node_time is not None:
            nodes.index.table.column(self.node_time, "dataset.node_time")
        if self.time is not None and self.time != NO_COLUMN and events is None:
            (nodes.index.table if edges is None or nodes.times else edges.table).column(self.time, "dataset.time")
            if self.outcomes:
                raise InputError("dataset.outcomes is for edges with times, and only the nodes have any. Leave it out.")
        clocks = {"the nodes": nodes.times, "the edges": None if events is None else events.times}
        found = {owner: times for owner, times in clocks.items() if times is not None}
        if not found:
            return network
        if nodes.times is not None:
            named = {"node_time": nodes.times.columns[0]} | ({"time": None} if events is None else {})
            network = replace(network, inferred_options=network.inferred_options | named)
        history = history_of(
            network, dated=require_one_clock(found), node_time=None if nodes.times is None else nodes.times.time
        )
        if events is None:
            return history
        return replace(
            history, link_time=events.times.time, link_outcomes=events.outcomes, link_order=events.file_order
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
            spec = replace(
                self._node_spec(node_table, has_edges=False, time=self._time_of_nodes(None)),
                further_content=further_content,
            )
            return read_nodes(spec), None
        if node_table is None:
            further_nodes = () if features is None else nodes_named_by(features)
            edges = read_edges(replace(self._edge_spec(edge_source), further_nodes=further_nodes))
            self._require_split_column(edges.table, edges)
            spec = replace(self._node_spec(edges.nodes.table, has_edges=True), split=None)
            return describe_nodes(edges.nodes, spec), edges

        nodes = read_nodes(self._node_spec(node_table, has_edges=True, time=self._time_of_nodes(edge_source)))
        del node_table  # The nodes have a sorted copy, and the edges may need the memory.
        edges = read_edges(self._edge_spec(edge_source), nodes.index)
        self._require_split_column(nodes.index.table, edges)
        return nodes, edges

    def _time_of_nodes(self, edges: TableSource | EdgeFile | None) -> Column | None:
        """`time` stands in for `node_time`, unless it is a position, which counts among the columns of the edges."""
        if self.node_time is not None or self.time is None or self.time == NO_COLUMN:
            return self.node_time
        return None if edges is not None and is_position(self.time) else self.time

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
        if edges is None or self.graph_id is not None or self.edge_type == NO_COLUMN or edges.reading.events:
            return "structural"
        has_types = self.edge_type is not None or neo4j_types(edges.table, EDGE_TYPES) is not None
        return "identity" if has_types else "structural"


def _merged(of_nodes: dict[str, Any], of_edges: dict[str, Any]) -> dict[str, Any]:
    """Both tables have columns whose format is saved."""
    return of_nodes | of_edges | {"trained_formats": of_nodes["trained_formats"] | of_edges["trained_formats"]}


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
