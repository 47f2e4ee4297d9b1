"""GraphSAGE-style neighbour sampling, in plain torch: PyG's samplers need compiled extras."""

from dataclasses import replace

import torch
from torch import Tensor

from gnnrun.data.arrays import ranges
from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.models.operator import added_loops


class NeighbourSampler:
    """Draws without replacement and without sorting: a node with more than `fanout` incoming edges has them cut into
    that many equal runs, from a random start, and takes one from each. Every edge has the same chance."""

    def __init__(self, graph: Graph, fanout: int) -> None:
        self.graph, self.fanout, self.device = graph.to(torch.device("cpu")), fanout, graph.x.device
        target = self.graph.edge_index[1]
        self.order = target.int().argsort(stable=True).int()
        self.counts = torch.bincount(target, minlength=graph.num_nodes)
        self.starts = self.counts.cumsum(0) - self.counts
        weights = self.graph.edge_weight
        degree = (
            self.counts.float() if weights is None else torch.zeros(graph.num_nodes).index_add(0, target, weights.abs())
        )
        self.graph = replace(
            self.graph,
            sampled=SampledFrom(
                torch.stack([degree, degree.index_add(0, loops := added_loops(self.graph), torch.ones(len(loops)))], 1)
            ),
        )
        self.position = torch.full((graph.num_nodes,), -1)

    def sample(self, seeds: Tensor, hops: int) -> Graph:
        """The distinct `seeds` are the first nodes of the result, and the rest follow hop by hop."""
        frontier, position = seeds, self.position
        position[seeds] = torch.arange(len(seeds))
        nodes, edges, sizes = [seeds], [seeds[:0]], [(len(seeds), 0)]
        for _ in range(hops):
            edges.append(self.incoming(frontier))
            found = self.graph.edge_index[0].index_select(0, edges[-1])
            found = found[position[found] < 0]
            places = torch.arange(len(found))
            position.scatter_reduce_(0, found, places, "amax")  # Of a node's places in the list, the last one stays.
            frontier = found[position[found] == places]
            position[frontier] = sizes[-1][0] + torch.arange(len(frontier))
            nodes.append(frontier)
            sizes.append((sizes[-1][0] + len(frontier), sizes[-1][1] + len(edges[-1])))
        chosen, kept = torch.cat(nodes), torch.cat(edges)
        ends = position[self.graph.edge_index[:, kept]]
        position[chosen] = -1
        sample = self.graph.select(chosen, kept, ends)
        assert sample.sampled is not None
        return replace(sample, sampled=sample.sampled._replace(hops=tuple(sizes))).to(self.device)

    def incoming(self, nodes: Tensor) -> Tensor:
        counts = self.counts[nodes]
        taken = counts.clamp(max=self.fanout)
        slot, owner = torch.from_numpy(ranges(0, taken.numpy())), torch.repeat_interleave(taken)
        total, share = counts[owner], taken[owner]
        low, high = slot * total // share, (slot + 1) * total // share
        place = low + torch.randint(2**31, slot.shape) % (high - low) + torch.randint(2**31, nodes.shape)[owner]
        return self.order[self.starts[nodes][owner] + place % total].long()
