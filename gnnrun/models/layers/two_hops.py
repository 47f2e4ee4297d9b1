"""Shrinking a graph to some of its nodes without cutting it up, by joining those that are at most two hops apart."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import membership

DENSE_ABOVE_EDGES = 10**6


def two_hop_subgraph(graph: Graph, kept: Tensor, loop_weight: float | None = None) -> Graph:
    """The graph of (A + I)² on the `kept` nodes, without features. An edge weighs 1, whatever paths it stands for.

    They are in the order of their targets. With a `loop_weight` loops are among them, so an operator needs no sorting.
    """
    num_nodes = graph.num_nodes
    source, target = graph.edge_index.cpu().numpy()
    adjacency = sparse.csr_array((np.ones(len(source), dtype=bool), (target, source)), shape=(num_nodes, num_nodes))
    one_hop = adjacency + sparse.eye_array(num_nodes, dtype=bool, format="csr")

    nodes = kept.cpu().numpy()
    into_kept = one_hop[nodes]
    out_of_kept = one_hop[:, nodes]
    if one_hop.nnz > max(DENSE_ABOVE_EDGES, num_nodes**2 / 4):  # A hub's clique takes a sparse product minutes.
        two_hops = sparse.coo_array(into_kept.astype(np.float32).toarray() @ out_of_kept.astype(np.float32).toarray())
    else:
        two_hops = (into_kept @ out_of_kept).tocoo()

    edge_index = np.stack([two_hops.col, two_hops.row])
    is_loop = two_hops.row == two_hops.col
    edge_weight = None
    if loop_weight is None:
        edge_index = edge_index[:, ~is_loop]
    else:
        edge_weight = torch.where(torch.from_numpy(is_loop).to(kept.device), loop_weight, 1.0)
    return Graph(
        x=torch.empty(len(kept), 0, device=kept.device),
        edge_index=torch.from_numpy(edge_index).to(kept),
        edge_weight=edge_weight,
        batch=None if graph.batch is None else graph.batch[kept],
        num_graphs=graph.num_graphs,
        undirected=graph.undirected,
    )


def expected_edges(graph: Graph, levels: int, ratio: float) -> float:
    """About how many edges all `levels` have together, if each keeps a `ratio` of the nodes of the one before.

    Each level squares the degrees, so a hub makes a clique of its neighbours.
    """
    source, target = graph.edge_index
    out_degree = torch.bincount(source, minlength=graph.num_nodes)
    in_degree = torch.bincount(target, minlength=graph.num_nodes)
    within_two_hops = ((in_degree + 1) * (out_degree + 1)).sum().item() / graph.num_nodes
    num_nodes = float(graph.num_nodes)
    largest_graph = float(torch.bincount(membership(graph)).max())
    num_edges = 0.0
    for _ in range(levels):
        num_nodes *= ratio
        largest_graph *= ratio
        degree = min(ratio * within_two_hops, largest_graph)
        num_edges += num_nodes * degree
        within_two_hops = degree**2
    return num_edges
