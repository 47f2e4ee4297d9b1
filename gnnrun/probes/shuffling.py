"""A graph whose edges say nothing. If a trained model scores as well on it, the graph was not what it went by."""

from itertools import pairwise

import torch

from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.probes.deformations import rewire


def shuffled(graph: Graph) -> Graph:
    """In one network, the nodes of each type swap places, so that the graph keeps its shape.

    That would leave the shape of each graph in a batch, which may be what tells its label. So there, all edges move.
    """
    if graph.sampled is not None:
        return _with_others_neighbours(graph, graph.sampled)
    if graph.batch is not None:
        return rewire(graph, 1.0) if graph.num_edges else graph
    device = graph.edge_index.device
    place = torch.randperm(graph.num_nodes, generator=torch.Generator().manual_seed(0)).to(device)
    if graph.node_type is not None:
        drawn_by_type = place[graph.node_type[place].argsort(stable=True)]
        place[graph.node_type.argsort(stable=True)] = drawn_by_type
    return graph.with_edges(edge_index=place[graph.edge_index], undirected=graph.undirected)


def _with_others_neighbours(graph: Graph, sampled: SampledFrom) -> Graph:
    """In the trees of a history, the nodes of each hop swap the nodes that they were reached from."""
    generator = torch.Generator().manual_seed(0)
    place = torch.arange(graph.num_edges)
    for (_, start), (_, stop) in pairwise(sampled.hops):
        place[start:stop] = start + torch.randperm(stop - start, generator=generator)
    source, target = graph.edge_index
    return graph.with_edges(edge_index=torch.stack([source, target[place.to(target.device)]]))
