"""Attention that knows the types of edges."""

from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoding
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.typed.rgcn import NEEDS_TYPES


class TypedGAT(GAT):
    """Attention whose score also has learned terms for the edge's type and for the types of both of its ends."""

    def __init__(self, *, relations: int, node_types: int, edge_channels: int = 0, **gat: Any) -> None:
        if not relations and not node_types:
            raise InputError(f"model=typed_gat {NEEDS_TYPES}")
        super().__init__(edge_channels=edge_channels + relations + 2 * node_types, **gat)

    def forward(self, graph: Graph) -> Encoding:
        typed = graph.from_edges("typed", lambda: graph.with_edges(edge_attr=_type_features(graph)))
        return super().forward(replace(typed, x=graph.x, _of_features=graph._of_features))


def _type_features(graph: Graph) -> Tensor:
    columns = [] if graph.edge_attr is None else [graph.edge_attr]
    if graph.edge_type is not None:
        columns.append(F.one_hot(graph.edge_type, graph.num_relations))
    if graph.node_type is not None:
        columns += [F.one_hot(graph.node_type[end], graph.num_node_types) for end in graph.edge_index]
    return torch.cat(columns, 1).float()
