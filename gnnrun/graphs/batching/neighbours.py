"""GraphSAGE-style neighbour sampling, for training on a part of a large graph at a time.

It is plain torch, since PyG's samplers need compiled extras.
"""

from dataclasses import replace

import torch
from torch import Tensor

from gnnrun.data.arrays import ranges
from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.models.operator import degrees_for_samples

NOT_IN_SAMPLE = -1
LARGE_NUMBER = 2**31
"""Draws below it are taken modulo a far smaller size, which differs from node to node."""


class NeighbourSampler:
    """Draws the neighbourhoods of seed nodes, with at most `fanout` incoming edges for each node.

    It works on the CPU, and puts each sample on the device of the graph. One sampler serves one thread at a time.
    """

    def __init__(self, graph: Graph, fanout: int) -> None:
        self.fanout = fanout
        self.device = graph.x.device
        graph = graph.to(torch.device("cpu"))
        self.graph = replace(graph, sampled=SampledFrom(degrees_for_samples(graph)))

        # The edges into a node lie together in `_edges_by_target`, from its `_first_edge` on.
        target = graph.edge_index[1]
        self._edges_by_target = target.int().argsort(stable=True).int()
        self._in_degree = torch.bincount(target, minlength=graph.num_nodes)
        self._first_edge = self._in_degree.cumsum(0) - self._in_degree

        # Each node's number in the sample that is being drawn. It is kept and wiped after each sample, because filling
        # a new one would take time in proportion to the whole graph.
        self._position = torch.full((graph.num_nodes,), NOT_IN_SAMPLE)

    def sample(self, seeds: Tensor, hops: int, generator: torch.Generator | None = None) -> Graph:
        """A neighbourhood of `hops` hops. The `seeds` must be distinct, and are its first nodes.

        The other nodes, and the edges, follow hop by hop. Draws come from `generator`, which must be on the CPU, or
        else from torch's global one.
        """
        num_nodes = len(seeds)
        num_edges = 0
        self._position[seeds] = torch.arange(num_nodes)
        nodes_by_hop = [seeds]
        edges_by_hop = [seeds.new_empty(0)]
        sizes_by_hop = [(num_nodes, num_edges)]
        for _ in range(hops):
            new_edges = self.incoming(nodes_by_hop[-1], generator)
            new_nodes = self._number_new_sources(new_edges, first_number=num_nodes)
            num_nodes += len(new_nodes)
            num_edges += len(new_edges)
            nodes_by_hop.append(new_nodes)
            edges_by_hop.append(new_edges)
            sizes_by_hop.append((num_nodes, num_edges))

        nodes = torch.cat(nodes_by_hop)
        edges = torch.cat(edges_by_hop)
        edge_index = self._position[self.graph.edge_index[:, edges]]
        self._position[nodes] = NOT_IN_SAMPLE

        sample = self.graph.select(nodes, edges, edge_index)
        assert sample.sampled is not None
        sampled = SampledFrom(sample.sampled.full_degrees, tuple(sizes_by_hop))
        return replace(sample, sampled=sampled).to(self.device)

    def incoming(self, nodes: Tensor, generator: torch.Generator | None = None) -> Tensor:
        """Up to `fanout` edges into each of `nodes`, drawn without replacement, as columns of the graph's `edge_index`.

        This needs no sorting. A node's edges are put in a circle, and from a random start it is cut into `fanout` runs
        of nearly equal length. One edge is drawn from each run, so every edge has the same chance.
        """
        in_degree = self._in_degree[nodes]
        num_draws = in_degree.clamp(max=self.fanout)

        # From here on, there is an entry for each draw.
        owner = torch.repeat_interleave(num_draws)
        run = torch.from_numpy(ranges(0, num_draws.numpy()))
        num_runs = num_draws[owner]
        circle_size = in_degree[owner]
        run_start = run * circle_size // num_runs
        run_end = (run + 1) * circle_size // num_runs
        place_in_run = torch.randint(LARGE_NUMBER, run.shape, generator=generator) % (run_end - run_start)
        circle_start = torch.randint(LARGE_NUMBER, nodes.shape, generator=generator)[owner]
        place = (circle_start + run_start + place_in_run) % circle_size
        return self._edges_by_target[self._first_edge[nodes][owner] + place].long()

    def _number_new_sources(self, edges: Tensor, first_number: int) -> Tensor:
        """Adds the sources of `edges` that the sample lacks to it, and returns them, each once."""
        sources = self.graph.edge_index[0].index_select(0, edges)
        sources = sources[self._position[sources] == NOT_IN_SAMPLE]
        # `unique` would sort. Here each node notes its last place in the list, and is kept only at that place.
        places = torch.arange(len(sources))
        self._position.scatter_reduce_(0, sources, places, "amax")
        new_nodes = sources[self._position[sources] == places]
        self._position[new_nodes] = first_number + torch.arange(len(new_nodes))
        return new_nodes
