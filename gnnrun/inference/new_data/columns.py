"""A column that a trained model reads, and those that any reader's options and fitted features stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gnnrun.data.features.given import GivenFeatures
from gnnrun.data.features.states import (
    ArrayState,
    CodeState,
    FeatureState,
    JoinedState,
    TableState,
    TypedState,
)
from gnnrun.datasets.own.node_features.sources import FRAME_COLUMNS
from gnnrun.datasets.own.nodes.index import ROW_NUMBER
from gnnrun.inference.new_data.reader import Reader
from gnnrun.tables.splits import NO_COLUMN

Kind = Literal["text", "number", "date", "category", "tags"]


@dataclass(frozen=True)
class Column:
    name: str
    """As in training. Where the run did not save that, it is a name that the reader knows."""
    role: str
    """`feature`, `label`, or the data set's option that would name the column, such as `id`, `source` or `time`."""
    kind: Kind
    required: bool = True
    values: Sequence[str] = ()
    """The categories, tags, words, types or ids that the model knows, if it has learned something of each."""
    example: object = None
    """A made-up cell, where cells are lists or mappings."""


def column_for(
    reader: Reader,
    option: str,
    usual: str | None = None,
    *,
    kind: Kind = "text",
    required: bool = True,
    values: Sequence[str] = (),
) -> list[Column]:
    """The one that training found or was told, or else the `usual` one. Without that, the list is empty."""
    name = reader.trained_columns.get(option, reader.options.get(option))
    if name is None:
        name = usual
    if name in (None, NO_COLUMN, ROW_NUMBER):
        return []
    return [Column(str(name), option, kind, required, values)]


def label_columns(reader: Reader, option: str) -> list[Column]:
    names = reader.options.get(option)
    if names is None:
        return []
    names = names if isinstance(names, list) else [names]
    are_numbers = reader.options["label_type"] == "number" or len(names) > 1
    return [Column(str(name), "label", "number" if are_numbers else "text", required=False) for name in names]


def feature_columns(state: FeatureState) -> list[Column]:
    match state:
        case TableState():
            numeric = [
                Column(name, "feature", "date" if kind == "date" else "number") for name, kind in state.numeric.items()
            ]
            categories = [
                Column(name, "feature", "category", values=known) for name, known in state.vocabularies.items()
            ]
            terms = [Column(name, "feature", known.kind, values=known.keys) for name, known in state.terms.items()]
            return numeric + categories + terms
        case ArrayState():
            return [Column(str(name), "feature", "number") for name in state.names]
        case CodeState():
            return [Column(name, "feature", "number") for name in state.codes]
        case JoinedState() if state.own is not None:
            return feature_columns(state.own)
        case TypedState():
            return [column for of_type in state.types.values() for column in feature_columns(of_type)]
    return []


def node_feature_columns(reader: Reader) -> list[Column]:
    """As a table, a mapping has a row for each node."""
    id_column, entry_column = FRAME_COLUMNS
    example = GivenFeatures.of(reader.inferred_options).example
    return [Column(id_column, "node", "text"), Column(entry_column, "entry", "text", example=example)]
