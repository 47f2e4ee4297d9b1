"""One table of a schema: its rows as nodes, and their features."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.composite import IdentityFeatures
from gnnrun.data.features.contracts import Features
from gnnrun.datasets.own.nodes.features import read_features
from gnnrun.datasets.own.nodes.index import ROW_NUMBER, NodeIndex, index_nodes
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.datasets.own.schema.spec import FileSpec, TableSpec
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import MOST_CATEGORIES, ColumnHints
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.files import read_table
from gnnrun.tables.labels import LabelSpec
from gnnrun.tables.spelling import Blanks, Spelling
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, TableSource

Form = Literal["columns", "ids", "nothing"]
"""What a table's rows are known by. The rows of a short list, such as that of countries, are categories."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    spec: TableSpec
    index: NodeIndex
    links: dict[str, str]
    """For each of the schema's links, its column as the file spells it."""

    @property
    def table(self) -> Table:
        return self.index.table

    def __len__(self) -> int:
        return len(self.index)


class RowFeatures(NamedTuple):
    features: Features
    form: Form
    notes: list[str]


def open_table(
    name: str, spec: FileSpec, source: TableSource, usual: Spelling, expected: list[str], may_be_empty: bool
) -> Table:
    """`usual` is how all the files are written, unless the spec says otherwise."""
    own = {key: getattr(spec, key) for key in ("header", "encoding", "decimal", "day_first")}
    own["missing"] = _as_blanks(spec.missing)
    spelling = replace(usual, **{key: value for key, value in own.items() if value is not None})
    spelling = replace(spelling, tags=tuple(spec.tags), finds_tags=True)
    names = [spec.id, spec.time, *expected, *(spec.features or ())]
    return read_table(
        source, spelling, names, sheet=name, may_be_empty=may_be_empty, frame_name=f"the DataFrame of {name}"
    )


def read_rows(name: str, spec: TableSpec, table: Table, is_named_by_others: bool) -> Rows:
    """Rows without ids are numbered as in the file, and ordered by what they hold."""
    links = {link: table.column(link, "dataset.links") for link in spec.links}
    id_column = table.find("id") if spec.id is None else table.column(spec.id, "dataset.id")
    if id_column is None and is_named_by_others:
        raise InputError(f"other rows name those of {name}, so it needs ids. Add dataset.id=COLUMN.")
    node_spec = NodeSpec(nodes=table, id=id_column or ROW_NUMBER, node_type=NO_COLUMN, row_order="file")
    if id_column is not None:
        problem = "is the id of an earlier row too. Give each id one row, or leave `id` out if no table names these."
        table.refuse(cells.ids(table, id_column).duplicated(), id_column, problem)
    index = index_nodes(table, node_spec)
    if id_column is None:  # Every column has a fixed say, so that later rows do not change the order of earlier ones.
        index = index.in_order(cells.order_by_content(table, [], sorted(table.columns, key=cells.natural)))
    return Rows(spec=spec, index=index, links=links)


def node_spec_of(spec: FileSpec, table: Table, labels: list[str], predicting: bool) -> NodeSpec:
    label_spec = LabelSpec(
        label=list(labels),
        label_type=spec.label_type,
        missing_labels=_as_blanks(spec.missing_labels),
        predicting=predicting,
    )
    return NodeSpec(
        nodes=table,
        split=spec.split,
        features=spec.features,
        ignore=spec.ignore if isinstance(spec, TableSpec) else (),
        categorical=spec.categorical,
        hints=ColumnHints(spec.text, spec.tags),
        labels=label_spec,
        predicting=predicting,
    )


def features_of(rows: Rows, spec: NodeSpec, used: list[str], may_use_ids: bool, trained: Form | None) -> RowFeatures:
    """`used` are the columns that serve as something else. New data is known by what it was in training."""
    features: Features | None = TableFeatures(rows.table.select([c for c in rows.table.columns if c not in used]))
    notes: list[str] = []
    form = trained
    if form is None:
        features, notes = read_features(rows.index, spec, used, tuple(rows.table.find_each(spec.labels.names)))
        has_few_ids = may_use_ids and rows.index.id_column != ROW_NUMBER and len(rows) <= MOST_CATEGORIES
        form = "columns" if features is not None else "ids" if has_few_ids else "nothing"
    if form == "ids":
        return RowFeatures(IdentityFeatures(rows.index.ids.to_numpy(dtype=object)), form, notes)
    if form == "nothing" or features is None:
        return RowFeatures(ArrayFeatures(np.ones((len(rows), 1)), names=("is one",)), form, notes)
    return RowFeatures(features, form, notes)


def _as_blanks(texts: list[str] | None) -> Blanks | None:
    if texts is None:
        return None
    return [float(text) if text.lstrip("-").replace(".", "", 1).isdecimal() else text for text in texts]
