"""Reading the user's table of edges."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Features, Links
from gnnrun.data.table import Column, Table, TableOptions, fold
from gnnrun.data.table_features import features_from
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import LabelType, read_labels
from gnnrun.errors import InputError, counted, listing

SOURCES, TARGETS = ("source", "src", "from", "head"), ("target", "dst", "to", "tail")


class Edges(NamedTuple):
    links: Links
    features: Features | None
    notes: list[str]


@dataclass(kw_only=True)
class EdgeOptions(TableOptions):
    edges: str | None = None
    source: Column | None = None
    target: Column | None = None
    weight: Column | None = None
    directed: bool = False
    edge_type: Column | None = None
    edge_features: list[Column] = field(default_factory=list)
    edge_label: Column | None = None
    label_type: LabelType = "auto"
    predicting: bool = False

    def edge_table(self, known: pd.Series | None, extra: Column | None = None) -> Table:
        """A first row that names a known node is data, not a header."""
        assert self.edges is not None
        top = frozenset() if known is None else pd.Index(known)
        names = [self.source, self.target, self.weight, self.edge_type, self.edge_label, extra, *SOURCES, *TARGETS]

        def is_data(row: list[str]) -> bool:
            return any(cell in top for cell in row)

        return read_table(self.edges, self, names, None if known is None else is_data, sheet="edges")

    def ends(self, table: Table, skipped: str | None = None) -> tuple[str, str]:
        source = table.chosen(self.source, "dataset.source", *SOURCES)
        target = table.chosen(self.target, "dataset.target", *TARGETS)
        taken = (
            source,
            target,
            skipped,
            table.find(self.weight, "weight"),
            table.find(self.edge_type),
            table.find(self.edge_label),
        )
        spare = iter(column for column in table.columns if column not in taken and column != "column 1")
        source, target = source or next(spare, None), target or next(spare, None)
        if source is None or target is None or source == target:
            raise InputError(
                f"{table.path.name} needs two columns for the ends of an edge, and has: {listing(table.columns)}."
            )
        return source, target

    def read_edges(self, table: Table, index: np.ndarray, nodes: int, used: list[str]) -> Edges:
        """`index` holds each row's ends as node numbers, and `used` the columns that gave them."""
        label = table.find(self.edge_label) if self.predicting else table.chosen(self.edge_label, "dataset.edge_label")
        kind = table.chosen(self.edge_type, "dataset.edge_type")
        weight = table.chosen(self.weight, "dataset.weight", "weight")
        columns = [table.column(name, "dataset.edge_features") for name in self.edge_features]
        if label is not None and (label in (kind, *columns) or (label == weight and self.weight is not None)):
            raise InputError(
                f"The edge label {label!r} is also an input, so the model would be told the answer. Use it once."
            )
        weight = None if weight == label else weight
        links, notes = Links(index, self.directed), list(table.notes)
        if weight is not None:
            values = cells.numbers(table, weight, "Every edge needs a weight.", required=True)
            row = (values < 0).argmax()
            links = replace(
                links,
                weight=values,
                first_negative=f"{table.where(row)} has the weight {table[weight].iloc[row]}" * bool(values[row] < 0),
            )
        if kind is not None:
            codes, names, _ = cells.categories(table, kind)
            table.refuse(codes < 0, kind, "is blank, and every edge needs a type.")
            links = replace(links, type=codes, type_names=tuple(names))
        if label is not None:
            labels, said = read_labels(table, [label], self.label_type)
            links, notes = replace(links, labels=labels), notes + said
        noun = "directed edge" if self.directed else "undirected edge"
        merged, first, group = merge_links(links, nodes)
        if links.labels is not None and label is not None:
            values = np.nan_to_num(links.labels.values.reshape(len(table), -1), nan=np.inf)
            table.refuse(
                (values != values[first][group]).any(1),
                label,
                "differs from an earlier row for the same edge. Keep one, or add dataset.directed=true.",
            )
        notes.append(f"{table.path.name}: {counted(len(merged), noun)}{', weighted' * bool(weight)}.")
        if repeats := len(links) - len(merged):
            differ = links.weight is not None and (links.weight != links.weight[first][group]).any()
            notes.append(
                f"Merged {counted(repeats, 'repeated edge row')}{', taking the mean of their weights' * bool(differ)}."
            )
        if unused := [column for column in table.columns if column not in (*used, label, kind, weight, *columns)]:
            like_weight = " or dataset.weight" if weight is None else ""
            notes.append(
                f"Not used from {table.path.name}: {listing(unused, 8)} (see dataset.edge_features{like_weight})."
            )
        return Edges(merged, features_from(table.take(first), columns, [], True) if columns else None, notes)


def locate(table: Table, column: str, keys: pd.Series, known: pd.Series, nodes_file: str) -> np.ndarray:
    """The node that each row names. `keys` are the row's ids, joined to a graph's id where there is one."""
    cells.ids(table, column)
    found = cells.positions_of(keys, known)
    if (found < 0).any():
        lost = fold(keys.iloc[(found < 0).argmax()]).removesuffix(".0").lstrip("0")
        near = [name for name in known.head(100_000) if fold(name).lstrip("0") == lost]
        fix = (
            f"Ids are compared as typed, and it has {near[0].rpartition(chr(31))[2]!r}."
            if near
            else "Add the node, or delete the edge."
        )
        table.refuse(found < 0, column, f"is not an id in {nodes_file}. {fix}")
    return found
