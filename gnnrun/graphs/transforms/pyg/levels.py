"""Telling whether an attribute that a transform has made belongs to the nodes, to the edges or to neither.

Only its shape and its values say so. They are read once, in training, and a saved run keeps to what they said.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.conversion import lies_in_columns
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pyg.member import Member
from gnnrun.graphs.transforms.transform import ADDED, Levels

APPENDED = "x"
"""Its level is `node` if columns were appended to the features, which makes those an encoding."""


def levels_of_rewritten(of_nodes: dict[str, Tensor], before: Graph, origin: np.ndarray) -> Levels:
    """An attribute of the nodes counts as made if its values have changed, and `x` if it has only gained columns."""
    levels: Levels = {}
    for key, values in of_nodes.items():
        if key == APPENDED:
            columns = as_columns(values)
            width = before.x.shape[1]
            is_made = columns.shape[1] > width and _same_rows(columns[:, :width], before.x, origin)
        else:
            is_made = key in before.node_attributes and not _same_rows(values, before.node_attributes[key], origin)
        if is_made:
            levels[key] = "node"
    return levels


def levels_of_added(members: list[Member]) -> Levels:
    """As in PyG, `edge` in a name breaks a tie."""
    levels: Levels = {}
    for key in dict.fromkeys(key for member in members for key in member.added):
        if all(lies_in_columns(key, _as_tensor(member.added.get(key)).shape) for member in members):
            levels[key] = "none"
        elif _fits(members, key, "edge") and ("edge" in key or not _fits(members, key, "node")):
            levels[key] = "edge"
        else:
            levels[key] = "node" if _fits(members, key, "node") else "none"
    return levels


def added_at(level: str, levels: Levels, members: list[Member], name: str) -> list[dict[str, Tensor]]:
    """For each member, those of the new attributes in `levels` that are of this one. `name` is the transform's."""
    keys = [key for key in levels if levels[key] == level]
    for key in keys:
        if not _fits(members, key, level):
            raise InputError(f"{name} must give {key} a row for each {level}, as it did in training.")
    return [{key: _as_tensor(member.added[key]) for key in keys} for member in members]


def as_columns(values: Tensor) -> Tensor:
    return values.reshape(len(values), values.shape[1:].numel()).float()


def _fits(members: list[Member], key: str, level: str) -> bool:
    counts = [len(member.origin) if level == "node" else member.edge_index.shape[1] for member in members]
    return [_as_tensor(member.added.get(key)).shape[:1] for member in members] == [(count,) for count in counts]


def _as_tensor(value: Any) -> Tensor:
    """What is no dense array of numbers becomes a tensor without rows."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return torch.tensor(value)
    return value if isinstance(value, Tensor) and value.layout == torch.strided else torch.zeros(())


def _same_rows(values: Tensor, before: Tensor, origin: np.ndarray) -> bool:
    is_old = origin != ADDED
    return np.array_equal(values.numpy()[is_old], before.numpy()[origin[is_old]], equal_nan=True)
