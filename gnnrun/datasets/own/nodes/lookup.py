"""Finding the node that each end of an edge names, also where ids repeat between node types."""

import itertools
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.datasets.own.edges.ends import kind_of
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.table import Column, Table, fold

JOINT = "\x1f"
"""Between a graph's id and a node's, in a key."""
ROLES = ("source", "target")


class TypedIds(NamedTuple):
    """Each node's type and its id as the file has it."""

    types: pd.Series
    ids: pd.Series

    @property
    def qualified(self) -> pd.Series:
        return self.types + ":" + self.ids


def locate(
    table: Table, column: str, keys: pd.Series, known: pd.Series, where: str, nodes: Table | None = None
) -> np.ndarray:
    """The node that each row names. `keys` are the row's ids, joined to a graph's id or a type where there is one.

    `nodes` is the table in which to look for another column that the ids would match.
    """
    cells.ids(table, column)
    found = cells.positions_of(keys, known)
    if (found < 0).any():
        lost = keys.iloc[(found < 0).argmax()]
        table.refuse(found < 0, column, f"is not an id in {where}. {_fix(lost, table[column], known, nodes)}")
    return found


def _fix(lost: str, ids: pd.Series, known: pd.Series, nodes: Table | None) -> str:
    if nodes is not None:
        matched = cells.is_among(ids, known).mean()
        for column in nodes.columns:
            if nodes[column].is_unique and cells.is_among(ids, nodes[column]).mean() > max(matched, 0.9):
                return f"The edges match its column {column!r}. Add dataset.id={column}."
    plain = fold(lost).removesuffix(".0").lstrip("0")
    near = [name for name in known.head(100_000) if fold(name).lstrip("0") == plain]
    if near:
        return f"Ids are compared as typed, and it has {near[0].rpartition(JOINT)[2]!r}."
    return "Add the node, or delete the edge."


def type_column(table: Table, end: str, role: str, named: Column | None) -> str | None:
    """The column that gives the type of an edge's end, such as `source_type`."""
    if named is not None:
        return table.find(named)
    return table.find(f"{role} type", f"{kind_of(end)} type")


def typed_keys(
    table: Table,
    ends: tuple[str, str],
    nodes: TypedIds,
    named: tuple[Column | None, Column | None] = (None, None),
    two_sets: bool = False,
) -> list[pd.Series]:
    """`type:id` for both ends of each row. `named` holds a type or a column of types for each end, and `two_sets`
    says that all sources have one type and all targets another."""
    types: list[Any] = [
        _end_types(table, end, role, nodes, name) for end, role, name in zip(ends, ROLES, named, strict=True)
    ]
    if any(found is None for found in types):
        types = _types_that_fit(table, ends, nodes, types, two_sets)
    return [found + ":" + table[end] for found, end in zip(types, ends, strict=True)]


def _end_types(table: Table, end: str, role: str, nodes: TypedIds, named: Column | None) -> pd.Series | str | None:
    by_key = {cells.category_key(name): name for name in nodes.types.unique()}
    if named is not None and cells.category_key(str(named)) in by_key:
        return by_key[cells.category_key(str(named))]
    if column := type_column(table, end, role, named):
        spelled = {value: by_key.get(cells.category_key(value)) for value in table[column].unique()}
        types = table[column].map(spelled).astype("str")
        table.refuse(types.isna(), column, f"is not a node type. They are: {listing(by_key.values())}.")
        return types
    if named is not None:
        raise InputError(
            f"dataset.{role}_type={named} is neither a column of {table.path.name} nor a node type. The types are: "
            f"{listing(by_key.values())}."
        )
    for name in by_key.values():
        if fold(name).removesuffix("s") == kind_of(end).removesuffix("s"):
            return name
    once = ~nodes.ids.duplicated(keep=False)
    found = cells.positions_of(table[end], nodes.ids[once])
    if (found >= 0).all():
        return pd.Series(nodes.types[once].to_numpy()[found], table.cells.index, "str")
    return None


def _types_that_fit(
    table: Table, ends: tuple[str, str], nodes: TypedIds, types: list[pd.Series | str | None], two_sets: bool
) -> list[pd.Series | str | None]:
    """The one pair of types that has every id of the two columns."""
    choices = []
    for end, found in zip(ends, types, strict=True):
        table.refuse(
            ~cells.is_among(table[end], nodes.ids), end, "is not the id of a node. Add the node, or delete the edge."
        )
        fitting = [name for name, ids in nodes.ids.groupby(nodes.types) if cells.is_among(table[end], ids).all()]
        choices.append(fitting if found is None else [found])
    pairs = [pair for pair in itertools.product(*choices) if not (two_sets and _same_type(*pair))]
    if len(pairs) != 1 or _same_type(*pairs[0]):
        first, second = nodes.types.unique()[:2]
        raise InputError(
            f"Ids repeat between node types, and {table.path.name} does not say which are meant. Give a type, or a "
            f"column of types, for each end, as in dataset.source_type={first} dataset.target_type={second}."
        )
    return list(pairs[0])


def _same_type(first: object, second: object) -> bool:
    return isinstance(first, str) and isinstance(second, str) and first == second
