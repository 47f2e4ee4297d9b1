"""Applying a layer to a large graph a block of nodes at a time, with the same result."""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.sparse import Rows, dense

BLOCK_FLOATS = 2 * 10**8


def apply_in_blocks(layer: nn.Module, rows: Rows, graph: Graph, blocks: int) -> Tensor:
    """For a one-hop layer that keeps a row for each edge. Each block holds every edge into its nodes."""
    source, target = graph.edge_index
    size, results, rows = -(-graph.num_nodes // blocks), [], dense(rows)
    for start in range(0, graph.num_nodes, size):
        own = torch.arange(start, min(start + size, graph.num_nodes), device=target.device)
        edges = ((target >= start) & (target < start + size)).nonzero().squeeze(1)
        needed = (
            torch.zeros(graph.num_nodes, dtype=torch.bool, device=target.device)
            .index_fill_(0, source[edges], True)
            .index_fill_(0, own, False)
        )
        nodes = torch.cat([own, needed.nonzero().squeeze(1)])
        position = torch.empty_like(needed, dtype=torch.long).index_copy_(
            0, nodes, torch.arange(len(nodes), device=nodes.device)
        )
        block = graph.select(nodes, edges, position[graph.edge_index[:, edges]])
        results.append(layer(rows.index_select(0, nodes), block)[: len(own)].clone())
    return torch.cat(results)
