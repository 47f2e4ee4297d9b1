"""What a transform in PyG's form made of one graph, with whatever it left out of step put right.

PyG's transforms update only the attributes that they know of. One that adds edges leaves the other edge attributes too
short, and one that sorts them leaves those in the old order.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.conversion import FACTS_KEY
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.transform import ADDED, rows_from

ORIGIN = "gnnrun_node"
"""The attribute that numbers the nodes from 1. PyG carries it into subgraphs, and gives a new node 0."""
EDGE_KEYS = ("edge_weight", "edge_attr", "edge_type")
NODE_KEYS = ("pos", "node_type")


@dataclass(frozen=True, eq=False)
class Member:
    origin: np.ndarray
    """[num_nodes]: each node's number in the graph as it was, or `ADDED`."""
    edge_index: Tensor
    of_nodes: dict[str, Tensor]
    of_edges: dict[str, Tensor]
    added: dict[str, Any]
    """The attributes that are new, of any level."""

    @classmethod
    def of(cls, before: Graph, given: dict[str, Any], result: Any, name: str) -> "Member":
        """`given` are the attributes of the `Data` that the transform `name` was called with."""
        values = result.to_dict()
        origin = _origin(values.get(ORIGIN, given[ORIGIN]), result.num_nodes)
        if ORIGIN not in values and len(origin) < before.num_nodes:
            raise InputError(f"{name} removes nodes without saying which. Let it return data.subgraph(nodes).")
        edge_index = values.get("edge_index")
        if not _is_edge_list(edge_index, len(origin)):
            raise InputError(f"{name} must leave an edge_index [2, num_edges] of whole numbers below num_nodes.")
        keys = {attribute: key for key, attribute in given[FACTS_KEY].attributes.items()}

        of_nodes = {key: values[key] for key in ("x", *NODE_KEYS) if key in values}
        for attribute in before.node_attributes:
            key = keys["node", attribute]
            if key in values:
                of_nodes[key] = values[key]
        for key, rows in of_nodes.items():
            if len(rows) != len(origin) and key in given:
                of_nodes[key] = rows_from(given[key], origin)

        old_edges = {key: getattr(before, key) for key in EDGE_KEYS if getattr(before, key) is not None}
        old_edges |= {keys["edge", attribute]: rows for attribute, rows in before.edge_attributes.items()}
        of_edges = {key: values[key] for key in (*EDGE_KEYS, *old_edges) if key in values}
        untouched = [key for key in old_edges if _is_untouched(key, given, values)]
        if untouched:
            edge_origin = _edge_origin(before, origin, edge_index)
            blanks = {"edge_weight": 1, "edge_type": before.num_relations}
            of_edges |= {key: rows_from(old_edges[key], edge_origin, blanks.get(key, 0)) for key in untouched}

        for level, count, tensors in (("node", len(origin), of_nodes), ("edge", edge_index.shape[1], of_edges)):
            for key, rows in tensors.items():
                if not isinstance(rows, Tensor) or rows.shape[:1] != (count,):
                    raise InputError(f"{name} must leave {key} as a tensor with a row for each {level}.")
        known = {*given, *of_nodes, *of_edges, "num_nodes"}
        return cls(origin, edge_index, of_nodes, of_edges, {key: values[key] for key in values if key not in known})


def _origin(numbering: Tensor, num_nodes: int) -> np.ndarray:
    """Nodes that the attribute does not cover were appended."""
    numbers = numbering.numpy()[:num_nodes] - 1
    return np.pad(numbers, (0, num_nodes - len(numbers)), constant_values=ADDED)


def _is_edge_list(edge_index: object, num_nodes: int) -> bool:
    if not isinstance(edge_index, Tensor) or edge_index.dtype != torch.long or edge_index.shape[:-1] != (2,):
        return False
    ends = edge_index.numpy()
    return bool(ends.min(initial=0) >= 0 and ends.max(initial=-1) < num_nodes)


def _is_untouched(key: str, given: dict[str, Any], values: dict[str, Any]) -> bool:
    """Whether the transform did not get the attribute and made none, or returned it as it was."""
    if key not in given:
        return key not in values
    return isinstance(values.get(key), Tensor) and torch.equal(values[key], given[key])


def _edge_origin(before: Graph, origin: np.ndarray, edge_index: Tensor) -> np.ndarray:
    """For each edge, the one that joined the same nodes before, or `ADDED`. Parallel edges are matched in order."""
    old_ends = before.edge_index.numpy()
    ends = origin[edge_index.numpy()]
    if np.array_equal(ends, old_ends):
        return np.arange(before.num_edges)
    old_pairs = old_ends[0] * before.num_nodes + old_ends[1]
    pairs = np.where((ends == ADDED).any(0), -1, ends[0] * before.num_nodes + ends[1])
    old_order = old_pairs.argsort(kind="stable")
    order = pairs.argsort(kind="stable")
    old_pairs = old_pairs[old_order]
    pairs = pairs[order]
    earlier_parallels = np.arange(len(pairs)) - np.searchsorted(pairs, pairs)
    place = np.searchsorted(old_pairs, pairs) + earlier_parallels
    is_old = place < np.searchsorted(old_pairs, pairs, side="right")
    edge_origin = np.full(len(pairs), ADDED)
    edge_origin[order[is_old]] = old_order[place[is_old]]
    return edge_origin
