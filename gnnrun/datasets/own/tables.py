"""`dataset=csv`: the user's own tables of nodes and edges, or a file in a graph format."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.records import Collection, Dataset, Labels, Network, NodeKinds, Parts, Record
from gnnrun.data.sides import sides_by_role
from gnnrun.datasets.own.edges.adjacency_lists import with_a_row_for_each_neighbour
from gnnrun.datasets.own.edges.ends import names_two_sets, with_whole_ids
from gnnrun.datasets.own.edges.file import EdgeFile
from gnnrun.datasets.own.edges.graph_formats import graph_format, read_graph_file
from gnnrun.datasets.own.edges.table import EdgeOptions
from gnnrun.datasets.own.edges.tool_exports import (
    as_the_tool_means,
    holds_nodes_and_edges,
    neo4j_types,
    tool_column,
    with_export_names,
)
from gnnrun.datasets.own.nodes.ids import (
    ROW_NUMBER,
    USUAL_IDS,
    guess_id_column,
    natural_order,
    node_keys,
    nodes_of_edges,
)
from gnnrun.datasets.own.nodes.lookup import ROLES, TypedIds, locate, type_column, typed_keys
from gnnrun.datasets.own.nodes.table import NodeOptions
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import FilePath, RowOrder
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.formats.content import read_start
from gnnrun.tables.labels import USUAL_LABELS, label_columns, label_names, label_options
from gnnrun.tables.spelling import ColumnOption, LabelOption
from gnnrun.tables.splits import NO_COLUMN, NO_SPLIT, SplitColumns, find_split
from gnnrun.tables.table import Table

EDGE_OPTIONS = ("source", "target", "weight", "directed", "edge_type", "edge_features", "edge_label", "edge_split")
PAIR_OPTIONS = ("bipartite", "source_type", "target_type")
NODE_OPTIONS = ("id", "label", "features", "ignore", "categorical", "coordinates", "node_type", "graph_id")


class Nodes(NamedTuple):
    """The node table in the order of the network, and what its rows are known by."""

    table: Table
    order: np.ndarray
    """Each row's place in the file."""
    id_column: str
    graph_column: str | None
    type_column: str | None
    ids: pd.Series
    keys: pd.Series
    """What the edges' ends are looked up among: the id, joined to the graph's id or to the type where ids repeat."""
    typed: TypedIds | None
    """Set where ids repeat between types."""


class Targets(NamedTuple):
    labels: Labels | None
    splits: tuple[Parts, ...]
    label_problem: str = ""


@dataclass(kw_only=True)
class UserTables(NodeOptions, EdgeOptions, Dataset):
    """Rows are sorted by id, so their order in the file changes neither the split nor any result."""

    nodes: FilePath | None = None
    id: ColumnOption | None = None
    label: LabelOption | None = None
    split: ColumnOption | None = None
    edge_split: ColumnOption | None = None
    graph_id: ColumnOption | None = None
    graphs: FilePath | None = None
    bipartite: bool | None = None
    source_type: ColumnOption | None = None
    target_type: ColumnOption | None = None
    row_order: RowOrder = "content"

    def read(self) -> Record:
        if self.nodes is None and self.edges is None:
            raise InputError("dataset=csv needs dataset.nodes=FILE, dataset.edges=FILE, or both.")
        table, file = self._first_file()
        self._refuse_idle_options(has_nodes=table is not None, has_edges=file is not None or self.edges is not None)
        kinds, end_keys = None, None
        if table is None:
            assert file is not None
            file = self._tidied(file, self.ends(file.edges), None)
            nodes, kinds, end_keys = self._nodes_of_edges(file)
        else:
            self._notes += [*table.notes, f"{table.path.name}: {counted(len(table), 'node')}."]
            nodes = self._nodes(table, has_edges=file is not None or self.edges is not None)
            if file is None and self.edges is not None:
                file = self._edges_beside(nodes, table)
        network = Network(
            ids=nodes.ids.to_numpy(dtype=object),
            kinds=kinds,
            typed_ids=None if nodes.typed is None else nodes.typed.ids.to_numpy(dtype=object),
            file_order=np.argsort(nodes.order),
        )

        used = [nodes.id_column, *filter(None, [nodes.graph_column])]
        if (mark := nodes.table.find(":LABEL")) and nodes.table[mark].nunique() == 1 and self.layout != "plain":
            used.append(mark)  # Neo4j's name for the one type that all nodes have.
        splits_edges = file is not None and self.edge_split is None and file.edges.find(self.split) is not None
        if nodes.graph_column is None:
            targets = self._labels_and_split(nodes.table, used, splits_edges)
        else:
            first = np.flatnonzero(~nodes.table[nodes.graph_column].duplicated())
            targets = self._labels_and_split(self._one_row_a_graph(nodes, first), used, splits_edges=False)
        network = self.with_features(network, nodes.table, used, nodes.type_column, self._learns_rows(file))
        if file is not None:
            network = self._with_edges(network, nodes, file, end_keys)

        record: Network | Collection = network
        if nodes.graph_column is not None:
            record = Collection(
                ids=nodes.table[nodes.graph_column].to_numpy(dtype=object)[first],
                network=network,
                sizes=np.diff(first, append=len(network)),
                file_order=np.argsort(np.minimum.reduceat(nodes.order, first)),
            )
        return replace(
            record,
            labels=targets.labels,
            splits=targets.splits,
            label_problem=targets.label_problem,
            drops_label_copies=self.label_copies == "drop" and self.features is None,
            notes=tuple(self._notes),
            inferred_options=self._inferred_options,
        )

    def _first_file(self) -> tuple[Table | None, EdgeFile | None]:
        """The table of nodes, and the edges too if they come from the same file."""
        if self.nodes is None:
            file = self.edge_file(None, self.graph_id)
            return file.nodes, file
        path = Path(self.nodes)
        if self.layout != "plain" and (name := graph_format(read_start(path, self.encoding))):
            file = read_graph_file(path, name, self)
        else:
            labels = label_names(self.label) or USUAL_LABELS
            expected = [self.id, self.split, self.graph_id, self.node_type, *labels, *(self.features or []), "id"]
            table = read_table(path, self, expected, sheet="nodes")
            table = table if self.layout == "plain" else with_export_names(table)
            if self.layout == "plain" or not holds_nodes_and_edges(table):
                return table, None
            file = as_the_tool_means(table)
        return file.nodes, file if self.edges in (None, self.nodes) else None

    def _refuse_idle_options(self, has_nodes: bool, has_edges: bool) -> None:
        needs = (
            ("edges", has_edges, (*EDGE_OPTIONS, *PAIR_OPTIONS)),
            ("nodes", has_nodes, NODE_OPTIONS),
            ("graph_id", self.graph_id is not None, ("graphs",)),
        )
        for needed, is_there, options in needs:
            given = [name for name in options if getattr(self, name) and getattr(self, name) != NO_COLUMN]
            if given and not is_there:
                raise InputError(
                    f"dataset.{given[0]} has no effect without dataset.{needed}. Give that too, or leave it out."
                )

    def _learns_rows(self, file: EdgeFile | None) -> bool:
        """Whether nodes without features get a learned row each, as the entities of a knowledge graph do."""
        has_types = self.edge_type != NO_COLUMN
        if self.edge_type is None:
            has_types = file is not None and neo4j_types(file.edges, ":TYPE") is not None
        return has_types and self.graph_id is None

    def _tidied(self, file: EdgeFile, ends: tuple[str, str], known: pd.Series | None) -> EdgeFile:
        """With one plain id in each cell of the `ends`."""
        if self.layout != "auto":
            return file
        table = with_a_row_for_each_neighbour(file.edges, *ends, known)
        return replace(file, edges=with_whole_ids(table, ends, known))

    def _nodes_of_edges(self, file: EdgeFile) -> tuple[Nodes, NodeKinds | None, list[pd.Series]]:
        bipartite = False if self.layout == "plain" and self.bipartite is None else self.bipartite
        ends = self.ends(file.edges)
        found = nodes_of_edges(file, ends, bipartite, (self.source_type, self.target_type))
        typed = TypedIds(found.kinds, found.table["id"]) if found.qualified else None
        order = natural_order([found.table["id"]] if typed is None else list(typed))
        typed = typed and TypedIds(typed.types.iloc[order], typed.ids.iloc[order])
        ids = found.table["id"].iloc[order] if typed is None else typed.qualified
        kinds = None
        if found.kinds is not None:
            names = found.kind_names
            codes = pd.Index(names).get_indexer(found.kinds.iloc[order])
            kinds = NodeKinds(codes, names)
            sizes = (f"{size:,} of {name}" for name, size in zip(names, np.bincount(codes), strict=True))
            self._notes.append(f"The edges join separate sets of nodes: {listing(sizes)}.")
        if found.qualified or found.kinds is None:
            self._inferred_options["bipartite"] = found.qualified
        return Nodes(found.table.take(order), order, "id", None, None, ids, ids, typed), kinds, found.keys

    def _nodes(self, table: Table, has_edges: bool) -> Nodes:
        graph_column = table.chosen(self.graph_id, "dataset.graph_id")
        kind = None if self.node_type == NO_COLUMN else table.chosen(self.node_type, "dataset.node_type")
        labels = list(filter(None, map(table.find, label_names(self.label))))
        if kind is not None and kind in labels:
            raise InputError(f"The label {kind!r} is also the node type, so the model would be told the answer.")
        if self.node_type is None and not self.predicting and neo4j_types(table, ":LABEL") not in labels:
            kind = neo4j_types(table, ":LABEL")
        id_column = self._id_column(table, graph_column, has_edges)
        self._inferred_options |= {"id": id_column, "node_type": kind}

        if id_column == ROW_NUMBER:
            ids = keys = pd.Series(np.arange(1, len(table) + 1), table.cells.index).astype("str")
            order = self._order_without_ids(table, graph_column)
            return Nodes(
                table.take(order), order, id_column, graph_column, kind, ids.iloc[order], keys.iloc[order], None
            )
        ids, keys, typed = table[id_column], node_keys(table, id_column, graph_column), None
        if kind is not None and graph_column is None and not keys.is_unique:
            codes, names = cells.required_categories(table, kind, "is blank, and every node needs a type.")
            typed = TypedIds(pd.Series(np.array(names)[codes], ids.index, "str"), ids)
            ids = keys = typed.qualified
        problem = "is the id of an earlier row too. Give each node one row, or name the ids with dataset.id."
        if kind is None and graph_column is None:
            problem += " If ids repeat between types of node, name those with dataset.node_type."
        table.refuse(keys.duplicated(), id_column, problem)
        order = natural_order(list(typed or [table[column] for column in (graph_column, id_column) if column]))
        typed = typed and TypedIds(typed.types.iloc[order], typed.ids.iloc[order])
        return Nodes(table.take(order), order, id_column, graph_column, kind, ids.iloc[order], keys.iloc[order], typed)

    def _id_column(self, table: Table, graph_column: str | None, has_edges: bool) -> str:
        if self.id == ROW_NUMBER:
            return ROW_NUMBER
        if self.id is not None:
            return table.column(self.id, "dataset.id")
        if column := tool_column(table, "id") or table.find("id"):
            return column
        named = [*label_names(self.label), *(self.features or []), *self.coordinates, self.split, self.node_type]
        others = {graph_column, *map(table.find, named)}
        column = guess_id_column(table, others, graph_column, has_edges)
        if self.layout != "plain":
            usual = table.find(*USUAL_IDS)
            if usual and usual not in others and (graph_column or self.node_type or table[usual].is_unique):
                column = usual
        source = "row numbers" if column == ROW_NUMBER else f"column {column!r}"
        self._notes.append(f"Ids are the {source}. To change that, set dataset.id.")
        return column

    def _order_without_ids(self, table: Table, graph_column: str | None) -> np.ndarray:
        order = np.arange(len(table))
        if self.row_order == "content" and self.edges is None:
            labels = list(filter(None, map(table.find, label_names(self.label) or USUAL_LABELS)))
            split = find_split(table, self.split if table.find(self.split) else None, labels).columns
            others = [column for column in table.columns if column not in (*labels, *split)]
            order = cells.order_by_content(table, others, [*split, *labels])
        if graph_column is None:
            return order
        return order[natural_order([cells.ids(table, graph_column).iloc[order]])]

    def _one_row_a_graph(self, nodes: Nodes, first: np.ndarray) -> Table:
        """Labels and split come from `graphs`, or from the node table, where they must be the same within a graph."""
        table, graph_column = nodes.table, nodes.graph_column
        assert graph_column is not None
        if self.graphs is None:
            graph = np.searchsorted(first, np.arange(len(table)), side="right") - 1
            labels = list(filter(None, map(table.find, label_names(self.label) or self._usual_labels)))
            split = NO_SPLIT if self.predicting else find_split(table, self.split, labels)
            for column in (*labels, *(split.columns if split.codes else ())):
                values = table[column].to_numpy()
                problem = "differs from the graph's other rows. A graph has one."
                table.refuse(values != values[first][graph], column, problem)
            return table.take(first)
        expected = [self.graph_id, self.split, *label_names(self.label), "id"]
        graphs = read_table(self.graphs, self, expected, sheet="graphs")
        column = graphs.find(graph_column, "id") or graphs.columns[0]
        graphs.refuse(
            cells.ids(graphs, column).duplicated(), column, "is the id of an earlier row too. Give each graph one row."
        )
        rows = cells.positions_of(table[graph_column].iloc[first], graphs[column])
        table.take(first).refuse(rows < 0, graph_column, f"is not a graph in {graphs.path.name}. Add it there.")
        graphs.refuse(
            ~np.isin(np.arange(len(graphs)), rows), column, f"has no nodes in {table.path.name}. Delete the row."
        )
        labels = list(filter(None, map(graphs.find, label_names(self.label) or self._usual_labels)))
        split = NO_SPLIT if self.predicting else find_split(graphs, self.split, labels)
        self._notes += [*graphs.notes, *graphs.unused([column, *labels, *split.columns])]
        return graphs.take(rows)

    @property
    def _usual_labels(self) -> tuple[str, ...]:
        if self.predicting:
            return ()
        return tuple(name for name in USUAL_LABELS if not (name == "y" and self.coordinates))

    def _labels_and_split(self, table: Table, used: list[str], splits_edges: bool) -> Targets:
        """Adds the columns that it reads to `used`. New files need neither.

        With `splits_edges`, the edge table has the column `dataset.split`, and this table need not.
        """
        columns = label_columns(table, label_names(self.label), self._usual_labels, self.predicting)
        if self.label is None:
            columns = [column for column in columns if column not in used]
        if set(columns) & set(used):
            raise InputError(
                f"{columns[0]!r} is both the label and an id. Set dataset.id or dataset.label to another column."
            )
        split = NO_SPLIT
        if not self.predicting:
            named = None if splits_edges and table.find(self.split) is None else self.split
            split = find_split(table, named, [*used, *columns, *map(table.find, self.features or [])])
        used += [*columns, *split.columns]
        self._notes += split.notes
        if not columns:
            return Targets(None, split.parts())
        labels, notes, problem = self.try_labels(table, columns, are_named=self.label is not None)
        self._notes += notes
        if labels is None:
            return Targets(None, split.parts(), problem)
        if blank := int((~labels.known).sum()):
            self._notes.append(f"{counted(blank, 'row')} with no label: in no split, but given predictions.")
        self._inferred_options |= label_options(columns, labels)
        return Targets(labels, split.parts())

    def _edges_beside(self, nodes: Nodes, table: Table) -> EdgeFile:
        """The file of edges, for nodes that come from `table`, which is in the order of its file."""
        ids = nodes.ids if nodes.typed is None else nodes.typed.ids
        file = self.edge_file(ids.drop_duplicates(), self.graph_id)
        if file.nodes is None:
            return file
        self._notes += file.nodes.unused(["id"], ", since the nodes have a table of their own")
        if not file.positional:
            return file
        # A matrix numbers its rows. Those are the nodes with such ids, counted from 0 or 1, or else the table's rows.
        numbers = np.arange(len(file.nodes))
        if len(numbers) != len(table):
            raise InputError(
                f"{file.edges.path.name} is a matrix of {counted(len(numbers), 'row')}, and {table.path.name} has "
                f"{counted(len(table), 'node')}. Give each node one row in both."
            )
        names = ids.iloc[np.argsort(nodes.order)].to_numpy()
        for first in (0, 1):
            if set((numbers + first).astype(str)) == set(names):
                names = (numbers + first).astype(str)
        name_of = dict(zip(file.nodes["id"], names, strict=True))
        renamed = {end: file.edges[end].map(name_of).astype("str") for end in ROLES}
        return replace(file, edges=replace(file.edges, cells=file.edges.cells.assign(**renamed)))

    def _with_edges(self, network: Network, nodes: Nodes, file: EdgeFile, end_keys: list[pd.Series] | None) -> Network:
        """`end_keys` are given where the nodes were made from the edges."""
        graph_column, keys = file.edges.find(self.graph_id), nodes.keys
        if nodes.graph_column is not None and graph_column is None:
            keys = nodes.ids
            if keys.duplicated().any():
                file.edges.column(self.graph_id or "", "dataset.graph_id, needed since node ids repeat between graphs")
        ends = self.ends(file.edges, graph_column)
        is_made_from_edges = end_keys is not None
        if not is_made_from_edges:
            file = self._tidied(file, ends, nodes.ids if nodes.typed is None else nodes.typed.ids)
        table = file.edges
        type_names = self.source_type, self.target_type
        if end_keys is None and nodes.typed is not None:
            end_keys = typed_keys(table, ends, nodes.typed, type_names, bool(self.bipartite or file.bipartite))
        elif end_keys is None:
            end_keys = [node_keys(table, end, graph_column) for end in ends]
        where = nodes.table.path.name
        index = np.stack(
            [locate(table, end, key, keys, where, nodes.table) for end, key in zip(ends, end_keys, strict=True)]
        )
        if nodes.typed is None and network.kinds is None:
            network = replace(network, kinds=self._sides(file, ends, nodes, index))
        if nodes.graph_column is not None:
            graphs = pd.factorize(nodes.table[nodes.graph_column])[0][index]
            table.refuse(
                graphs[0] != graphs[1], ends[1], "is in another graph than the edge's other end. Delete the edge."
            )

        used = [*ends, *filter(None, [graph_column, file.direction_column])]
        if nodes.typed is not None or is_made_from_edges:
            used += filter(None, map(type_column, (table, table), ends, ROLES, type_names))
        split = self._edge_split(table, used) if nodes.graph_column is None else NO_SPLIT
        edges = self.read_edges(file, index, len(network), used, split)
        self._notes += [*edges.notes, *split.notes]
        self._inferred_options |= edges.inferred_options
        return replace(network, links=edges.links, edge_rows=edges.rows, edge_features=edges.features)

    def _sides(self, file: EdgeFile, ends: tuple[str, str], nodes: Nodes, index: np.ndarray) -> NodeKinds | None:
        """Where no two nodes share an id: which are sources and which targets, if hardly any is both."""
        if self.bipartite is False or self.layout == "plain" or nodes.graph_column is not None:
            return None
        if self.source_type is not None or self.target_type is not None:
            raise InputError(
                "dataset.source_type and dataset.target_type have no effect, since no two nodes share an id. Leave "
                "them out."
            )
        side = sides_by_role(index, len(nodes.ids))
        if side is not None:
            return NodeKinds(side, (*ROLES, "without edges"))
        in_both = np.intersect1d(*index) if self.bipartite or file.bipartite or names_two_sets(*ends) else []
        if len(in_both):
            raise InputError(
                f"{nodes.ids.iloc[in_both[0]]!r} is in both {ends[0]!r} and {ends[1]!r} of {file.edges.path.name}. If "
                f"those are two nodes, give each a row in {nodes.table.path.name} and name their types with "
                "dataset.node_type; if one, add dataset.bipartite=false."
            )
        return None

    def _edge_split(self, table: Table, used: list[str]) -> SplitColumns:
        if self.predicting:
            return NO_SPLIT
        taken = [*used, *map(table.find, (self.edge_label, self.edge_type, *self.edge_features))]
        named = self.edge_split
        if named is None and (self.split == NO_COLUMN or table.find(self.split)):
            named = self.split
        return find_split(table, named, taken, "dataset.edge_split")
