"""Features for typed nodes, and for nodes known only by their id. Both are sparse."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.features.contracts import Features, RawColumns
from gnnrun.data.features.states import FeatureState, IdentityState, TypedState, as_form
from gnnrun.errors import InputError, counted


@dataclass(frozen=True, eq=False)
class IdentityFeatures(Features):
    """One column for each node, so that the first layer learns an embedding for each."""

    ids: np.ndarray

    def fit(self, rows: np.ndarray) -> IdentityState:
        return IdentityState(names=self.ids.tolist())

    def transform(self, state: FeatureState) -> Tensor:
        known_ids = as_form(state, IdentityState).names
        column = torch.from_numpy(pd.Index(known_ids).get_indexer(self.ids))
        row = (column >= 0).nonzero().squeeze(1)
        return sparse_rows(row, column[row], torch.ones(len(row)), (len(self.ids), len(known_ids)))

    def notes(self, state: FeatureState) -> list[str]:
        notes = [f"{counted(len(self.ids), 'node')} without features: the model learns a row for each."]
        num_new = len(set(self.ids) - set(state.names))
        if num_new:
            notes.append(f"{counted(num_new, 'node')} not seen in training will be known by their neighbours alone.")
        return notes


@dataclass(frozen=True, eq=False)
class TypedFeatures(Features):
    """Each node type has columns of its own, so one linear map is a separate map for each type.

    `parts` are the features of each type's nodes. Columns have names such as `author: age`.
    """

    node_type: np.ndarray
    type_names: tuple[str, ...]
    parts: tuple[Features, ...]

    def by_type(self) -> list[tuple[str, np.ndarray, Features]]:
        """The name, the nodes and the features of each type."""
        return [
            (name, np.flatnonzero(self.node_type == code), self.parts[code])
            for code, name in enumerate(self.type_names)
        ]

    def without(self, names: list[str]) -> "TypedFeatures":
        parts = []
        for type_name, _, features in self.by_type():
            prefix = f"{type_name}: "
            parts.append(features.without([name.removeprefix(prefix) for name in names if name.startswith(prefix)]))
        return replace(self, parts=tuple(parts))

    def fit(self, rows: np.ndarray) -> TypedState:
        types = {}
        for type_name, nodes, features in self.by_type():
            trained = np.flatnonzero(np.isin(nodes, rows))
            if not len(trained):  # A type without training nodes has no labels to leak.
                trained = np.arange(len(nodes))
            types[type_name] = features.fit(trained)
        names = [f"{type_name}: {column}" for type_name, state in types.items() for column in state.names]
        return TypedState(names=names, types=types)

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, TypedState)
        first_column = _first_columns(state)
        rows, columns, values = [], [], []
        for type_name, nodes, features in self.by_type():
            if type_name not in state.types:
                raise InputError(
                    f"The node type {type_name!r} was not in the training data. Leave those nodes out, or train again."
                )
            block = features.transform(state.types[type_name]).to_sparse().coalesce()
            row, column = block.indices()
            rows.append(torch.from_numpy(nodes)[row])
            columns.append(first_column[type_name] + column)
            values.append(block.values())
        shape = (len(self.node_type), len(state.names))
        return sparse_rows(torch.cat(rows), torch.cat(columns), torch.cat(values), shape)

    def notes(self, state: FeatureState) -> list[str]:
        types = as_form(state, TypedState).types
        return [f"{name}: {note}" for name, _, features in self.by_type() for note in features.notes(types[name])]


def _first_columns(state: TypedState) -> dict[str, int]:
    first_columns = {}
    width = 0
    for type_name, of_type in state.types.items():
        first_columns[type_name] = width
        width += len(of_type.names)
    return first_columns


def by_node_type(features: Features | None, count: int) -> list[tuple[str, np.ndarray, Features]]:
    """For each type of the `count` nodes: what its features' names start with, its nodes, and its features."""
    if features is None:
        return []
    if isinstance(features, TypedFeatures):
        return [(f"{name}: ", nodes, part) for name, nodes, part in features.by_type()]
    return [("", np.arange(count), features)]


def raw_blocks(features: Features | None, count: int) -> list[tuple[np.ndarray, RawColumns]]:
    """The raw columns of each node type that has any, with the nodes that they belong to. There are `count` nodes."""
    blocks = []
    for prefix, nodes, part in by_node_type(features, count):
        raw = part.raw()
        if raw is not None and raw.names:
            blocks.append((nodes, raw._replace(names=[f"{prefix}{name}" for name in raw.names])))
    return blocks


def sparse_rows(row: Tensor, column: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_coo_tensor(torch.stack([row, column]), values, shape, check_invariants=False).coalesce()
