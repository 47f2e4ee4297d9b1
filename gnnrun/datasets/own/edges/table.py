"""Reading the user's file of edges."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import EdgeRows, Features, Links
from gnnrun.datasets.own.edges import adjacency_lists, matrices
from gnnrun.datasets.own.edges.ends import (
    SOURCES,
    TARGETS,
    could_be_an_end,
    guess_ends,
    named_ends,
    without_line_of_sizes,
)
from gnnrun.datasets.own.edges.file import EdgeFile
from gnnrun.datasets.own.edges.graph_formats import graph_format, read_graph_file
from gnnrun.datasets.own.edges.tool_exports import as_the_tool_means, neo4j_types, with_export_names
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import FilePath, LabelCopies, Layout
from gnnrun.tables import cells
from gnnrun.tables.features import features_from
from gnnrun.tables.files import read_table
from gnnrun.tables.formats.content import read_start
from gnnrun.tables.labels import LabelOptions
from gnnrun.tables.layout import header_is_data
from gnnrun.tables.spelling import ColumnOption, ColumnsOption
from gnnrun.tables.splits import NO_COLUMN, NO_SPLIT, SplitColumns, earliest_parts, parts_of
from gnnrun.tables.table import Column, Table

LINK_FLAGS = ("label", "y", "target", "link", "is link", "linked", "exists", "clicked", "click")


class Edges(NamedTuple):
    """`features` have a row for each of `rows` if those are kept, and else for each of `links`."""

    links: Links
    rows: EdgeRows | None
    features: Features | None
    notes: list[str]
    inferred_options: dict[str, object]


@dataclass(kw_only=True)
class EdgeOptions(LabelOptions):
    edges: FilePath | None = None
    layout: Layout | Literal["matrix", "adjacency_list"] = "auto"
    source: ColumnOption | None = None
    target: ColumnOption | None = None
    weight: ColumnOption | None = None
    directed: bool | None = None
    """Unset, it is what the file says, and else False."""
    edge_type: ColumnOption | None = None
    edge_features: ColumnsOption = field(default_factory=list)
    edge_label: ColumnOption | None = None
    repeated_edges: Literal["all", "first"] = "all"
    """Which of the rows for one link give it its features and its label."""
    label_copies: LabelCopies = "drop"

    def edge_file(self, known: pd.Series | None, extra: Column | None = None) -> EdgeFile:
        """`known` are the nodes' ids, if another table gives them. `extra` is one more column to expect."""
        assert self.edges is not None
        path = Path(self.edges)
        if self.layout == "plain":
            return EdgeFile(self.edge_table(known, extra))
        start = read_start(path, self.encoding)
        if name := graph_format(start):
            return read_graph_file(path, name, self)
        if start.lstrip().lower().startswith(matrices.MATRIX_MARKET):
            return matrices.read_matrix_market(path, self, self.directed)
        columns_named = any([self.source, self.target, self.weight, self.edge_type, self.edge_label, extra])
        guessing = self.layout == "auto" and not columns_named and not self.edge_features
        if self.layout == "adjacency_list" or (guessing and adjacency_lists.looks_like_lists(start, path)):
            return adjacency_lists.read_lists(path, self)

        table = with_export_names(self.edge_table(known, extra))
        if self.layout == "matrix" or (guessing and named_ends(table) is None):
            # The names in a matrix's header are nodes, which would make it pass for a row of data.
            grid = read_table(path, self, may_be_empty=True) if _is_wide(table) or not guessing else table
            if matrix := matrices.as_matrix(grid, self.directed, asked=not guessing):
                return matrix
        if known is None and named_ends(table) is None and header_is_data(table, table.columns[:2]):
            table = read_table(path, replace(self, header=False))
        return as_the_tool_means(without_line_of_sizes(table))

    def edge_table(self, known: pd.Series | None, extra: Column | None = None) -> Table:
        """A first row that names a known node is data, not a header."""
        assert self.edges is not None
        names = [self.source, self.target, self.weight, self.edge_type, self.edge_label, extra, *SOURCES, *TARGETS]
        is_data: Callable[[list[str]], bool] | None = None
        if known is not None:
            ids = pd.Index(known)

            def is_data(row: list[str]) -> bool:
                return any(cell in ids for cell in row)

        return read_table(self.edges, self, names, is_data, sheet="edges", may_be_empty=True)

    def ends(self, table: Table, skipped: str | None = None) -> tuple[str, str]:
        source = table.chosen(self.source, "dataset.source", *SOURCES)
        target = table.chosen(self.target, "dataset.target", *TARGETS)
        others = (table.find(self.weight, "weight"), table.find(self.edge_type), table.find(self.edge_label))
        taken = (skipped, "column 1", *others)
        spare = [column for column in table.columns if column not in taken]
        if self.layout != "plain" and self.source is None and self.target is None and len(spare) >= 2:
            return guess_ends(table, spare)
        spare = [column for column in spare if column not in (source, target)]
        if self.layout != "plain" and not (source and target):
            spare.sort(key=lambda column: not could_be_an_end(table, column))
        unnamed = iter(spare)
        source, target = source or next(unnamed, None), target or next(unnamed, None)
        if source is None or target is None or source == target:
            raise InputError(
                f"{table.path.name} needs two columns for the ends of an edge, and has: {listing(table.columns)}."
            )
        return source, target

    def read_edges(
        self, file: EdgeFile, index: np.ndarray, nodes: int, used: list[str], split: SplitColumns = NO_SPLIT
    ) -> Edges:
        """`index` holds each row's ends as node numbers, and `used` the columns that gave them."""
        table = file.edges
        label = table.find(self.edge_label) if self.predicting else table.chosen(self.edge_label, "dataset.edge_label")
        columns = [table.column(name, "dataset.edge_features") for name in self.edge_features]
        kind = None if self.edge_type == NO_COLUMN else table.chosen(self.edge_type, "dataset.edge_type")
        if self.edge_type is None and not self.predicting and neo4j_types(table, ":TYPE") not in (label, *columns):
            kind = neo4j_types(table, ":TYPE")
        weight = self._weight_column(table)
        if label is not None and (label in (kind, *columns) or (label == weight and self.weight is not None)):
            raise InputError(
                f"The edge label {label!r} is also an input, so the model would be told the answer. Use it once."
            )
        weight = None if weight == label else weight

        directed = bool(file.directed) if self.directed is None else self.directed
        rows, notes = self._rows(table, Links(index, directed), weight, kind, label)
        keeps_rows = self.repeated_edges == "all" and bool(columns or self.edge_label)
        order = np.arange(len(table))
        if keeps_rows:
            order = _content_order(table, index, [*columns, *filter(None, [kind, weight])], [*split.columns, label])
            table, rows = table.take(order), rows.take(order)
        codes = [part[order] for part in split.codes]
        links, first, merged = merge_links(rows, nodes)
        links = replace(links, splits=tuple(parts_of(earliest_parts(part, merged)) for part in codes))

        noun = "directed edge" if directed else "undirected edge"
        weighted = ", weighted" if weight else ""
        notes.append(
            f"{table.path.name}: {counted(len(links), noun)}{weighted}, between the columns {used[0]} and {used[1]}."
        )
        if len(rows) > len(links):
            notes.append(
                _note_on_repeats(rows, len(rows) - len(links), first[merged], keeps_rows, has_features=bool(columns))
            )
        like_weight = " or dataset.weight" if weight is None else ""
        read = (*used, label, kind, weight, *columns, *split.columns)
        notes += table.unused(read, f" (see dataset.edge_features{like_weight})")
        links = replace(links, problem=self._doubt_about_links(table, read))
        inferred_options: dict[str, object] = {"directed": directed, "edge_type": kind}
        if keeps_rows:
            edge_rows = EdgeRows(
                replace(rows, splits=tuple(map(parts_of, codes))),
                merged,
                file_order=np.argsort(order),
                drops_copied_weight=self.weight is None and self.label_copies == "drop",
            )
            features = features_from(table, columns, [], True) if columns else None
            return Edges(replace(links, labels=None), edge_rows, features, notes, inferred_options)
        if rows.labels is not None and label is not None:
            values = np.nan_to_num(rows.labels.values.reshape(len(table), -1), nan=np.inf)
            problem = "differs from an earlier row for the same edge. Keep one, or add dataset.repeated_edges=all."
            table.refuse((values != values[first][merged]).any(1), label, problem)
        features = features_from(table.take(first), columns, [], True) if columns else None
        return Edges(links, None, features, notes, inferred_options)

    def _doubt_about_links(self, table: Table, read: tuple[str | None, ...]) -> str:
        """Files for link prediction often list pairs that are not linked too."""
        column = table.find(*LINK_FLAGS)
        if self.layout == "plain" or self.predicting or column is None or column in read:
            return ""
        if set(table[column].str.lower().unique()) not in ({"0", "1"}, {"0.0", "1.0"}, {"false", "true"}):
            return ""
        return (
            f"The column {column!r} of {table.path.name} may say which rows are links. If so, delete the other rows, "
            f"or predict it with task=edge dataset.edge_label={column}. If every row is a link, add "
            f"dataset.edge_label={column} alone."
        )

    def _weight_column(self, table: Table) -> str | None:
        weight = table.chosen(self.weight, "dataset.weight", "weight")
        if self.weight is None and weight is not None and (table[weight] == "").all():
            return None
        if weight is None and table.comments.startswith("% ") and "weighted" in table.comments.split("\n")[0]:
            konect_has_weights = self.layout != "plain" and "unweighted" not in table.comments
            return table.find(3) if konect_has_weights else None
        return weight

    def _rows(
        self, table: Table, rows: Links, weight: str | None, kind: str | None, label: str | None
    ) -> tuple[Links, list[str]]:
        """`rows` with the weights, types and labels that those columns hold, and notes."""
        notes = list(table.notes)
        if weight is not None:
            values = cells.numbers(table, weight, "Every edge needs a weight.", required=True)
            rows = replace(rows, weight=values)
            if (values < 0).any():
                row = (values < 0).argmax()
                rows = replace(rows, first_negative=f"{table.where(row)} has the weight {table[weight].iloc[row]}")
        if kind is not None:
            codes, names = cells.required_categories(table, kind, "is blank, and every edge needs a type.")
            rows = replace(rows, type=codes, type_names=names)
        if label is not None:
            labels, said, _ = self.try_labels(table, [label], True)
            rows, notes = replace(rows, labels=labels), notes + said
        return rows, notes


def _is_wide(table: Table) -> bool:
    """Whether it has about as many columns as rows, as a matrix has."""
    return abs(len(table) - len(table.columns)) <= 2 or len(table.columns) > matrices.FEWEST_COLUMNS


def _content_order(table: Table, index: np.ndarray, columns: list[str], last: list[str | None]) -> np.ndarray:
    """By their ends, and then by what the rows hold."""
    order = np.lexsort(index[::-1])
    same_ends = (np.diff(index[:, order]) == 0).all(0)
    tied = np.flatnonzero(np.append(same_ends, False) | np.append(False, same_ends)) if len(order) else order
    if len(tied):
        rows = order[tied]
        rows = rows[cells.order_by_content(table.take(rows), columns, list(filter(None, last)))]
        order[tied] = rows[np.lexsort(index[::-1, rows])]
    return order


def _note_on_repeats(rows: Links, num_repeats: int, first: np.ndarray, keeps_rows: bool, has_features: bool) -> str:
    """`first` is, for each row, the first row of its link."""
    means = []
    if rows.weight is not None and (rows.weight != rows.weight[first]).any():
        means.append("weights")
    if has_features and keeps_rows:
        means.append("features")
    note = f"Merged {counted(num_repeats, 'repeated edge row')}"
    note += f", taking the mean of their {' and '.join(means)}." if means else "."
    if rows.labels is not None and keeps_rows:
        note += " Each row keeps its own label."
    return note
