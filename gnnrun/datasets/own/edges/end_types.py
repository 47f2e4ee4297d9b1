"""Which type of node each end of an edge means, where ids repeat between types."""

import itertools
from typing import TypeAlias

import pandas as pd

from gnnrun.datasets.own.edges.ends import ROLES, Ends, kind_of
from gnnrun.datasets.own.nodes.index import TypedIds
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.spelling import Column
from gnnrun.tables.table import Table, fold

EndTypes: TypeAlias = pd.Series | str
"""A type for each row, or one type for all rows."""
TypeOptions = tuple[Column | None, Column | None]
"""The options `source_type` and `target_type`. Each is a type, or a column of types."""


def find_type_columns(table: Table, ends: Ends, options: TypeOptions) -> list[str | None]:
    """For the source and for the target, the column that gives its type, such as `source_type` or `user_type`."""
    columns = []
    for end, role, option in zip(ends, ROLES, options, strict=True):
        names = [f"{role} type", f"{kind_of(end)} type"] if option is None else [option]
        columns.append(table.find(*names))
    return columns


def typed_keys(
    table: Table, ends: Ends, nodes: TypedIds, options: TypeOptions, are_two_sets: bool = False
) -> list[pd.Series]:
    """`type:id` for the sources and for the targets.

    `are_two_sets` says that all sources have one type and all targets another.
    """
    type_names = list(nodes.types.unique())
    type_columns = find_type_columns(table, ends, options)
    known = []
    for end, role, option, type_column in zip(ends, ROLES, options, type_columns, strict=True):
        types = _stated_types(table, role, option, type_column, type_names)
        known.append(_implied_types(table, end, nodes, type_names) if types is None else types)
    source_types, target_types = known
    if source_types is None or target_types is None:
        source_types, target_types = _only_types_that_fit(table, ends, nodes, known, are_two_sets)
    return [source_types + ":" + table[ends.source], target_types + ":" + table[ends.target]]


def _stated_types(
    table: Table, role: str, option: Column | None, type_column: str | None, type_names: list[str]
) -> EndTypes | None:
    """What the user's option or a column of types says."""
    name_of_key = {cells.category_key(name): name for name in type_names}
    if option is not None and cells.category_key(str(option)) in name_of_key:
        return name_of_key[cells.category_key(str(option))]
    if type_column is not None:
        text = table[type_column]
        name_of_text = {spelling: name_of_key.get(cells.category_key(spelling)) for spelling in text.unique()}
        types = text.map(name_of_text).astype("str")
        table.refuse(types.isna(), type_column, f"is not a node type. They are: {listing(type_names)}.")
        return types
    if option is not None:
        raise InputError(
            f"dataset.{role}_type={option} is neither a column of {table.name} nor a node type. The types are: "
            f"{listing(type_names)}."
        )
    return None


def _implied_types(table: Table, end: str, nodes: TypedIds, type_names: list[str]) -> EndTypes | None:
    """The type that the column is named after, or else each id's own, if no two types have any of them."""
    for name in type_names:
        if fold(name).removesuffix("s") == kind_of(end).removesuffix("s"):
            return name
    is_unshared = ~nodes.ids.duplicated(keep=False)
    positions = cells.positions_of(table[end], nodes.ids[is_unshared])
    if (positions < 0).any():
        return None
    return pd.Series(nodes.types[is_unshared].to_numpy()[positions], index=table.cells.index, dtype="str")


def _only_types_that_fit(
    table: Table, ends: Ends, nodes: TypedIds, known: list[EndTypes | None], are_two_sets: bool
) -> list[EndTypes]:
    """Fills the gaps in `known` with the one pair of different types that has every id of the two columns."""
    choices = []
    for end, types in zip(ends, known, strict=True):
        is_a_node = cells.is_among(table[end], nodes.ids)
        table.refuse(~is_a_node, end, "is not the id of a node. Add the node, or delete the edge.")
        choices.append(_types_with_all(table[end], nodes) if types is None else [types])

    pairs = list(itertools.product(*choices))
    if are_two_sets:
        pairs = [pair for pair in pairs if not _are_one_type(*pair)]
    if len(pairs) != 1 or _are_one_type(*pairs[0]):
        first, second = nodes.types.unique()[:2]
        raise InputError(
            f"Ids repeat between node types, and {table.name} does not say which are meant. Give a type, or a column "
            f"of types, for each end, as in dataset.source_type={first} dataset.target_type={second}."
        )
    return list(pairs[0])


def _types_with_all(ids: pd.Series, nodes: TypedIds) -> list[str]:
    return [name for name, of_type in nodes.ids.groupby(nodes.types) if cells.is_among(ids, of_type).all()]


def _are_one_type(first: EndTypes, second: EndTypes) -> bool:
    return isinstance(first, str) and isinstance(second, str) and first == second
