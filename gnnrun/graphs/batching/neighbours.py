"""GraphSAGE-style neighbour sampling, for training on a part of a large graph at a time.

PyG's samplers need compiled extras. This one is NumPy, whose indexing is several times faster than torch's.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.arrays import ranges
from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.models.incoming import incoming
from gnnrun.models.operator import degrees_for_samples

NOT_IN_SAMPLE = -1
LARGE_NUMBER = 2**31
"""Draws below it are taken modulo a far smaller size, which differs from node to node."""


class NeighbourSampler:
    """Draws the neighbourhoods of seed nodes, with at most `fanout` incoming edges for each node.

    It works on the CPU. One sampler serves one thread at a time.
    """

    def __init__(self, graph: Graph, fanout: int) -> None:
        self.fanout = fanout
        self.device = graph.x.device
        self._incoming = incoming(graph)
        graph = graph.to(torch.device("cpu"))
        self.graph = replace(graph, sampled=SampledFrom(degrees_for_samples(graph)))
        self._in_degree = np.diff(self._incoming.starts)
        self._first_edge = self._incoming.starts[:-1]
        self._takes_all = self._in_degree.max(initial=0) <= fanout

        # Each node's number in the sample that is being drawn. It is kept and wiped after each sample, because filling
        # a new one would take time in proportion to the whole graph.
        self._position = np.full(graph.num_nodes, NOT_IN_SAMPLE, dtype=np.int32)

    def around(self, nodes: Tensor, hops: int) -> tuple[Graph, Tensor]:
        """A neighbourhood of nodes that may repeat, and the row of each in it. Both are on the graph's device."""
        seeds, seed_of_node = nodes.cpu().unique(return_inverse=True)
        sample, (rows,) = self.sample(seeds, hops).sent_with([seed_of_node], self.device)
        return sample, rows

    def sample(self, seeds: Tensor, hops: int, generator: torch.Generator | None = None) -> Graph:
        """A neighbourhood of `hops` hops, on the CPU. The `seeds` must be distinct, and are its first nodes.

        The other nodes, and the edges, follow hop by hop. Draws come from `generator`, which must be on the CPU, or
        else from torch's global one.
        """
        num_nodes = len(seeds)
        num_edges = 0
        new_nodes = seeds.numpy()
        self._position[new_nodes] = np.arange(num_nodes)
        nodes_by_hop = [new_nodes]
        edges_by_hop = [np.empty(0, dtype=np.int32)]
        ends_by_hop = [np.empty((2, 0), dtype=np.int64)]
        sizes_by_hop = [(num_nodes, num_edges)]
        for _ in range(hops):
            places, num_draws = self._draw(new_nodes, generator)
            targets = np.arange(num_nodes - len(new_nodes), num_nodes).repeat(num_draws)
            sources = self._incoming.sources.take(places)
            new_nodes = self._number_new_nodes(sources, first_number=num_nodes)
            num_nodes += len(new_nodes)
            num_edges += len(places)
            nodes_by_hop.append(new_nodes)
            edges_by_hop.append(self._edges_at(places))
            ends_by_hop.append(np.stack([self._position.take(sources), targets]))
            sizes_by_hop.append((num_nodes, num_edges))

        nodes, edges, edge_index = (np.concatenate(by_hop, -1) for by_hop in (nodes_by_hop, edges_by_hop, ends_by_hop))
        self._position[nodes] = NOT_IN_SAMPLE

        sample = self.graph.select(torch.from_numpy(nodes), torch.from_numpy(edges), torch.from_numpy(edge_index))
        assert sample.sampled is not None
        sampled = SampledFrom(sample.sampled.full_degrees, tuple(sizes_by_hop))
        return replace(sample, sampled=sampled)

    def _edges_at(self, places: np.ndarray) -> np.ndarray:
        """Their columns in `edge_index`. Where those are not kept, nothing is looked up by them."""
        return places[:0] if self._incoming.edges is None else self._incoming.edges.take(places)

    def _draw(self, nodes: np.ndarray, generator: torch.Generator | None) -> tuple[np.ndarray, np.ndarray]:
        """The places in `Incoming` of the edges drawn for `nodes`, and how many each node has got.

        This needs no sorting. A node's edges are put in a circle, and from a random start it is cut into `fanout` runs
        of nearly equal length. One edge is drawn from each run, so every edge has the same chance.
        """
        in_degree = self._in_degree.take(nodes)
        num_draws = np.minimum(in_degree, self.fanout)
        if self._takes_all:  # With no random number drawn, the batches are the same for any number of processes.
            return ranges(self._first_edge.take(nodes), num_draws), num_draws
        run = ranges(0, num_draws)
        draw_in_run = torch.randint(LARGE_NUMBER, run.shape, generator=generator).numpy()
        circle_start = torch.randint(LARGE_NUMBER, nodes.shape, generator=generator).numpy() % np.maximum(in_degree, 1)

        # From here on, there is an entry for each draw. A node with fewer edges than `fanout` has a run for each.
        circle_size = in_degree.repeat(num_draws)
        span = np.maximum(circle_size, self.fanout)
        run_start = run * span // self.fanout
        run_end = (run + 1) * span // self.fanout
        place = circle_start.repeat(num_draws) + run_start + draw_in_run % (run_end - run_start)
        place -= circle_size * (place >= circle_size)  # It has gone round once at most, and `%` is slow.
        return self._first_edge.take(nodes).repeat(num_draws) + place, num_draws

    def _number_new_nodes(self, nodes: np.ndarray, first_number: int) -> np.ndarray:
        """Adds those of `nodes` that the sample lacks to it, and returns them, each once."""
        nodes = nodes.compress(self._position.take(nodes) == NOT_IN_SAMPLE).astype(np.int64)
        # `unique` would sort. Here each node notes one of its places in the list, and is kept only at that place.
        places = np.arange(len(nodes), dtype=np.int32)
        self._position[nodes] = places
        new_nodes = nodes.compress(self._position.take(nodes) == places)
        self._position[new_nodes] = np.arange(first_number, first_number + len(new_nodes))
        return new_nodes
