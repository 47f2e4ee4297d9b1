"""What layers with learned messages know about an edge."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.operator import added_loops


def edge_channels(graph: Graph) -> int:
    """The width of `edge_features(graph)`, or 0 if the edges have neither features nor weights."""
    width = 0 if graph.edge_attr is None else graph.edge_attr.shape[1]
    if graph.edge_weight is not None:
        width += 1
    return width


def edge_features(graph: Graph, self_loops: bool, with_types: bool = False) -> Tensor:
    """A row for each entry of the propagation operator: the edge's features, then its weight on a signed log scale.

    `with_types` puts between those the type of the edge and the types of its two ends, one-hot. The rows of added
    self-loops are zero.
    """
    key = ("edge features", self_loops, with_types, graph.num_targets)
    return graph.from_edges(key, lambda: _gather(graph, self_loops, with_types))


def _gather(graph: Graph, self_loops: bool, with_types: bool) -> Tensor:
    columns = []
    if graph.edge_attr is not None:
        columns.append(graph.edge_attr)
    if with_types:
        columns.extend(_one_hot_types(graph))
    if graph.edge_weight is not None:
        columns.append(graph.edge_weight.asinh()[:, None])
    num_loops = len(added_loops(graph)) if self_loops else 0
    return F.pad(torch.cat(columns, 1), (0, 0, 0, num_loops))


def _one_hot_types(graph: Graph) -> list[Tensor]:
    columns = []
    if graph.edge_type is not None:
        columns.append(F.one_hot(graph.edge_type, graph.num_relations).float())
    if graph.node_type is not None:
        for end in graph.edge_index:
            columns.append(F.one_hot(graph.node_type[end], graph.num_node_types).float())
    return columns
