"""Which columns of a table of edges are their weight, type, label and features."""

from typing import NamedTuple

from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.graph_files.tool_exports import EDGE_TYPES, konect_weights, neo4j_types
from gnnrun.errors import InputError
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table


class EdgeColumns(NamedTuple):
    weight: str | None
    type: str | None
    label: str | None
    features: list[str]
    outcomes: list[str]


def find_edge_columns(table: Table, spec: EdgeSpec) -> EdgeColumns:
    label = table.find(spec.edge_label) if spec.predicting else table.chosen(spec.edge_label, "dataset.edge_label")
    features = [table.column(name, "dataset.edge_features") for name in spec.edge_features]
    edge_type = _find_type_column(table, spec, taken=[label, *features])
    weight = _find_weight_column(table, spec)
    if spec.weight is None and weight == label:  # The user may want to predict the column called `weight`.
        weight = None
    if label is not None and label in (weight, edge_type, *features):
        raise InputError(
            f"The edge label {label!r} is also an input, so the model would be told the answer. Use it once."
        )
    outcomes = [table.column(name, "dataset.outcomes") for name in spec.outcomes]
    if label in outcomes:
        raise InputError(
            f"{label!r} is the label, so leave it out of dataset.outcomes. task.past_labels says whether later "
            "examples read it."
        )
    for column in outcomes:
        if column in (*features, edge_type):
            raise InputError(
                f"dataset.outcomes hides {column!r} from its own edge, and another option shows it. Use it once."
            )
    return EdgeColumns(weight, edge_type, label, features, outcomes)


def _find_type_column(table: Table, spec: EdgeSpec, taken: list[str | None]) -> str | None:
    if spec.edge_type == NO_COLUMN:
        return None
    if spec.edge_type is not None:
        return table.column(spec.edge_type, "dataset.edge_type")
    marked = None if spec.predicting else neo4j_types(table, EDGE_TYPES)
    return None if marked in taken else marked


def _find_weight_column(table: Table, spec: EdgeSpec) -> str | None:
    if spec.weight is not None:
        return table.column(spec.weight, "dataset.weight")
    column = table.find("weight")
    if column is None:
        return None if spec.layout == "plain" else konect_weights(table)
    return None if table.is_empty(column) else column
