"""`dataset=csv`: the user's own tables of nodes and edges."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.edge_table import EdgeOptions, locate
from gnnrun.data.node_table import NodeOptions
from gnnrun.data.records import Collection, Dataset, Labels, Network, Parts, Record
from gnnrun.data.table import Column, Table
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import (
    PART_NAMES,
    USUAL_LABELS,
    label_columns,
    label_names,
    label_options,
    read_labels,
    read_split,
)
from gnnrun.errors import InputError, counted

JOINT = "\x1f"
ROW_NUMBER = "row number"
USUAL_SPLITS = ("split", "set", "subset")


@dataclass(kw_only=True)
class UserTables(NodeOptions, EdgeOptions, Dataset):
    """Rows are sorted by id, so their order in the file changes neither the split nor any result."""

    nodes: str | None = None
    id: Column | None = None
    label: Column | list[Column] | None = None
    split: Column | None = None
    graph_id: Column | None = None
    graphs: str | None = None

    def read(self) -> Record:
        self._refuse_idle_options()
        table = self._node_table()
        graph_column = table.chosen(self.graph_id, "dataset.graph_id")
        table, id_column = self._with_ids(table, graph_column)
        keys = _keys(table, id_column, graph_column)
        table.refuse(
            keys.duplicated(),
            id_column,
            "is the id of an earlier row too. Give each node one row, or name the ids with dataset.id.",
        )
        order = _natural_order(table, [column for column in (graph_column, id_column) if column])
        table, keys = table.take(order), keys.iloc[order]
        used = [id_column, *filter(None, [graph_column])]
        network = Network(ids=table[id_column].to_numpy(dtype=object), file_order=np.argsort(order))
        if graph_column is None:
            labels, splits = self._labels_and_split(table, used)
            network = self._with_edges(
                self.with_features(replace(network, labels=labels, splits=splits), table, used), keys, None
            )
            return replace(network, notes=tuple(self._notes), settled=self._settled)
        first = np.flatnonzero(~table[graph_column].duplicated())
        labels, splits = self._labels_and_split(self._one_row_a_graph(table, graph_column, first), used)
        network = self._with_edges(self.with_features(network, table, used), keys, table[graph_column])
        return Collection(
            ids=table[graph_column].to_numpy(dtype=object)[first],
            network=network,
            sizes=np.diff(first, append=len(table)),
            labels=labels,
            splits=splits,
            file_order=np.argsort(np.minimum.reduceat(order, first)),
            notes=tuple(self._notes),
            settled=self._settled,
        )

    @property
    def learns_rows(self) -> bool:
        return self.edge_type is not None and self.graph_id is None

    @property
    def _label_names(self) -> list[Column]:
        return label_names(self.label)

    def _refuse_idle_options(self) -> None:
        if self.nodes is None and self.edges is None:
            raise InputError("dataset=csv needs dataset.nodes=FILE, dataset.edges=FILE, or both.")
        needs = {
            "edges": ("source", "target", "weight", "directed", "edge_type", "edge_features", "edge_label"),
            "nodes": (
                "id",
                "label",
                "split",
                "features",
                "ignore",
                "categorical",
                "coordinates",
                "node_type",
                "graph_id",
            ),
            "graph_id": ("graphs",),
        }
        for needed, options in needs.items():
            if getattr(self, needed) is None and (given := [name for name in options if getattr(self, name)]):
                raise InputError(
                    f"dataset.{given[0]} has no effect without dataset.{needed}. Give that too, or leave it out."
                )

    def _node_table(self) -> Table:
        if self.nodes is None:
            edges = self.edge_table(None)
            names = pd.concat([cells.ids(edges, column) for column in self.ends(edges)]).drop_duplicates()
            return replace(edges, cells=pd.DataFrame({"id": names.reset_index(drop=True)}), notes=())
        expected = [
            self.id,
            self.split,
            self.graph_id,
            self.node_type,
            *self._label_names,
            *(self.features or []),
            "id",
        ]
        table = read_table(self.nodes, self, [*expected, *([] if self.label else USUAL_LABELS)], sheet="nodes")
        self._notes += [*table.notes, f"{table.path.name}: {counted(len(table), 'node')}."]
        return table

    def _with_ids(self, table: Table, graph_column: str | None) -> tuple[Table, str]:
        """Without edges nothing refers to a node, so a table of plain measurements needs no ids."""
        column = ROW_NUMBER if self.id == ROW_NUMBER else table.chosen(self.id, "dataset.id", "id")
        if column is None:
            others = {
                graph_column,
                *map(table.find, [*self._label_names, *(self.features or []), *self.coordinates, self.split]),
            }
            column = next((name for name in table.columns if name not in others), ROW_NUMBER)
            if self.edges is None and column != ROW_NUMBER:
                measured = table[column].str.fullmatch(r"-?\d*[.,]\d+").any()
                if measured or column != table.columns[0] or _keys(table, column, graph_column).duplicated().any():
                    column = ROW_NUMBER
            self._notes.append(
                f"Ids are the {'row numbers' if column == ROW_NUMBER else f'column {column!r}'}. To change that, set "
                "dataset.id."
            )
        if column == ROW_NUMBER:
            table = table.with_column(ROW_NUMBER, np.arange(1, len(table) + 1).astype(str))
        self._settled |= {"id": column} if self.nodes else {}
        return table, column

    def _one_row_a_graph(self, table: Table, graph_column: str, first: np.ndarray) -> Table:
        """Labels and split come from `graphs`, or from the node table, where they must be the same within a graph."""
        if self.graphs is None:
            graph = np.searchsorted(first, np.arange(len(table)), side="right") - 1
            for column in filter(None, map(table.find, [*(self._label_names or USUAL_LABELS), self.split])):
                values = table[column].to_numpy()
                table.refuse(
                    values != values[first][graph], column, "differs from the graph's other rows. A graph has one."
                )
            return table.take(first)
        graphs = read_table(self.graphs, self, [self.graph_id, self.split, *self._label_names, "id"], sheet="graphs")
        column = graphs.find(graph_column, "id") or graphs.columns[0]
        graphs.refuse(
            cells.ids(graphs, column).duplicated(), column, "is the id of an earlier row too. Give each graph one row."
        )
        rows = cells.positions_of(table[graph_column].iloc[first], graphs[column])
        table.take(first).refuse(rows < 0, graph_column, f"is not a graph in {graphs.path.name}. Add it there.")
        graphs.refuse(
            ~np.isin(np.arange(len(graphs)), rows), column, f"has no nodes in {table.path.name}. Delete the row."
        )
        self._notes += graphs.notes
        return graphs.take(rows)

    def _labels_and_split(self, table: Table, used: list[str]) -> tuple[Labels | None, tuple[Parts, ...]]:
        """Adds the columns that it reads to `used`. New files need neither."""
        usual_labels = () if self.predicting else USUAL_LABELS[: 2 if self.coordinates else 3]  # y may be a coordinate.
        columns, split = label_columns(table, self._label_names, usual_labels, self.predicting), None
        if not self.predicting:
            split = table.chosen(self.split, "dataset.split")
            usual = table.find(*USUAL_SPLITS)
            if (
                split is None
                and usual
                and usual not in columns
                and set(table[usual].str.lower().unique()) <= {*PART_NAMES, ""}
            ):
                used.append(usual)
                self._notes.append(f"Left out {usual}, which looks like a split. To use it, add dataset.split={usual}.")
        if set(columns) & set(used):
            raise InputError(
                f"{columns[0]!r} is both the label and an id. Set dataset.id or dataset.label to another column."
            )
        used += [*columns, *filter(None, [split])]
        splits = () if split is None else (read_split(table, split),)
        if not columns:
            return None, splits
        labels, notes = read_labels(table, columns, self.label_type)
        self._notes += notes
        if blank := int((~labels.known).sum()):
            self._notes.append(f"{counted(blank, 'row')} with no label: in no split, but given predictions.")
        self._settled |= label_options(columns, labels)
        return labels, splits

    def _with_edges(self, network: Network, keys: pd.Series, graph_of_node: pd.Series | None) -> Network:
        if self.edges is None:
            return network
        table = self.edge_table(pd.Series(network.ids).drop_duplicates(), self.graph_id)
        graph_column = table.find(self.graph_id)
        if graph_of_node is not None and graph_column is None:
            keys = pd.Series(network.ids, dtype="str")
            if keys.duplicated().any():
                table.column(self.graph_id or "", "dataset.graph_id, needed since node ids repeat between graphs")
        ends = self.ends(table, graph_column)
        nodes_file = Path(self.nodes or self.edges).name
        index = np.stack(
            [locate(table, column, _keys(table, column, graph_column), keys, nodes_file) for column in ends]
        )
        if graph_of_node is not None:
            graphs = pd.factorize(graph_of_node)[0][index]
            table.refuse(
                graphs[0] != graphs[1], ends[1], "is in another graph than the edge's other end. Delete the edge."
            )
        links, features, notes = self.read_edges(table, index, len(network), [*ends, graph_column or ""])
        self._notes += notes
        return replace(network, links=links, edge_features=features)


def _keys(table: Table, column: str, graph_column: str | None) -> pd.Series:
    """Node ids may repeat between graphs."""
    ids = cells.ids(table, column)
    return ids if graph_column is None else cells.ids(table, graph_column) + JOINT + ids


def _natural_order(table: Table, columns: list[str]) -> np.ndarray:
    """Shorter ids first, so that numbers sort by value."""
    keys = {
        f"{column} {part}": key
        for column in columns
        for part, key in enumerate((table[column].str.len(), table[column]))
    }
    return pd.DataFrame(keys).reset_index(drop=True).sort_values(list(keys)).index.to_numpy()
