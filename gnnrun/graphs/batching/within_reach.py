"""All of a graph that can affect the output at some nodes: their neighbourhood, with no edge left out."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.models.features import features_at, with_node_features
from gnnrun.models.operator import degrees_for_samples

NEARLY_ALL = 0.95
"""The hop that has this share of the nodes takes the rest too, so that a deep model's layers can share one operator."""


class WithinReach(NamedTuple):
    """The nodes within some hops of the seeds, and the edges that carry their messages towards the seeds."""

    hop_of_node: Tensor
    """[num_nodes of the whole graph]: 0 for a seed, and more than `reach` for a node that cannot affect any."""
    edges: Tensor
    sizes: tuple[tuple[int, int], ...]
    """How many nodes and edges lie within 0, 1, 2... `reach` hops."""

    @classmethod
    def of(cls, graph: Graph, seeds: Tensor, reach: int) -> "WithinReach":
        target = graph.edge_index[1]
        hop_of_node = _distances(graph, seeds, reach)
        edges = (hop_of_node.index_select(0, target) < reach).nonzero().squeeze(1)

        num_nodes = _counts_up_to(hop_of_node, reach)
        last_hop = next(hop for hop, count in enumerate(num_nodes) if count >= NEARLY_ALL * num_nodes[-1])
        hop_of_node = torch.where(hop_of_node <= reach, hop_of_node.clamp(max=max(last_hop, 1)), hop_of_node)
        hop_of_edge = hop_of_node.index_select(0, target.index_select(0, edges)) + 1
        sizes = zip(_counts_up_to(hop_of_node, reach), _counts_up_to(hop_of_edge, reach), strict=True)
        return cls(hop_of_node, edges, tuple(sizes))

    @property
    def share(self) -> float:
        """About how much of the whole graph's work is left, with hop trimming."""
        return sum(num_nodes for num_nodes, _ in self.sizes) / (len(self.sizes) * len(self.hop_of_node))

    def cut_from(self, graph: Graph) -> tuple[Graph, Tensor]:
        """The neighbourhood, numbered hop by hop as a sampled one is, and the number that each node has in it."""
        order = self.hop_of_node.argsort(stable=True)
        number = order.argsort()
        nodes = order[: self.sizes[-1][0]]
        ends = number[graph.edge_index[:, self.edges]]
        by_target = ends[1].int().argsort(stable=True)

        without_features = graph.with_features(graph.edge_index.new_empty(graph.num_nodes, 0))
        part = without_features.select(nodes, self.edges[by_target], ends[:, by_target])
        sampled = SampledFrom(degrees_for_samples(graph)[nodes], self.sizes)
        return with_node_features(replace(part, sampled=sampled), features_at(graph, nodes)), number


def _distances(graph: Graph, seeds: Tensor, reach: int) -> Tensor:
    """[num_nodes]: along how few edges a message gets to a seed, or `reach` + 1 if that is more than `reach`."""
    source, target = graph.edge_index
    distance = source.new_full((graph.num_nodes,), reach + 1).index_fill_(0, seeds, 0)
    for hop in range(reach):
        senders = source[(distance == hop).index_select(0, target)]
        new_nodes = senders[distance.index_select(0, senders) > hop]
        if not len(new_nodes):
            break
        distance.index_fill_(0, new_nodes, hop + 1)
    return distance


def _counts_up_to(hops: Tensor, reach: int) -> list[int]:
    return torch.bincount(hops, minlength=reach + 1)[: reach + 1].cumsum(0).tolist()
