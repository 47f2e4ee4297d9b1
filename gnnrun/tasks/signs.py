"""Flipping the signs of eigenvectors in training, so that a model cannot rely on a sign that means nothing."""

import torch

from gnnrun.data.graph import Graph
from gnnrun.graphs.transforms.joining import SIGNED_COLUMNS
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import scale_features


def with_random_signs(graph: Graph, encoder: Encoder) -> Graph:
    """Each graph of a batch draws its own. For an encoder that is not being trained, it is the graph itself."""
    columns = graph.graph_attributes.get(SIGNED_COLUMNS)
    if columns is None or not encoder.training:
        return graph
    device = graph.x.device
    signs = torch.ones(graph.num_graphs, graph.x.shape[1], device=device)
    signs[:, columns] = 2.0 * torch.randint(2, (graph.num_graphs, len(columns)), device=device) - 1
    if graph.batch is None:
        return scale_features(graph, columns=signs[0])
    return graph.with_features(graph.x * signs[graph.batch])
