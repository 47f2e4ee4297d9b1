"""Changing a network's features at every step, without going over all the zeros of a bag of words."""

from dataclasses import replace

import torch

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import node_features, with_node_features
from gnnrun.models.shortcuts import takes_shortcuts
from gnnrun.models.sparse import SparseMatrix


def for_masking(graph: Graph, encoder: Encoder) -> Graph:
    """The same graph, with `x` itself sparse where that spares `scale_features` a dense copy which nobody reads."""
    if graph.x.is_sparse or not _reads_sparse_features(encoder, graph):
        return graph
    return with_node_features(graph, node_features(graph))


def with_shuffled_features(graph: Graph, encoder: Encoder) -> Graph:
    """Each node has the features of a random other. The nodes of one network may come in any order."""
    order = torch.randperm(graph.num_nodes, device=graph.x.device)
    if not _reads_sparse_features(encoder, graph):
        return graph.with_features(graph.x.index_select(0, order))
    # The features stay as they are, sorted, and all else moves to meet them.
    without_features = graph.with_features(order.new_empty(graph.num_nodes, 0))
    moved = replace(without_features.keep_nodes(order.argsort()), undirected=graph.undirected)
    return with_node_features(moved, node_features(graph))


def _reads_sparse_features(encoder: Encoder, graph: Graph) -> bool:
    """An encoder that takes shortcuts reads `x` only through `node_features`, and ignores the order of the nodes."""
    return graph.batch is None and takes_shortcuts(encoder) and isinstance(node_features(graph), SparseMatrix)
