"""What layers with learned messages know about an edge."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.operator import added_loops


def edge_channels(graph: Graph) -> int:
    return (0 if graph.edge_attr is None else graph.edge_attr.shape[1]) + (graph.edge_weight is not None)


def edge_features(graph: Graph, self_loops: bool) -> Tensor:
    """Each edge's features and then its weight, on a signed log scale. Added self-loops have zeros."""

    def gather() -> Tensor:
        columns = [] if graph.edge_attr is None else [graph.edge_attr]
        if graph.edge_weight is not None:
            columns.append(graph.edge_weight.asinh()[:, None])
        return F.pad(torch.cat(columns, 1), (0, 0, 0, len(added_loops(graph)) if self_loops else 0))

    return graph.from_edges(("edge features", self_loops), gather)
