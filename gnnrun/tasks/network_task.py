"""What the tasks on one network share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Network
from gnnrun.errors import InputError
from gnnrun.graphs.neighbours import NeighbourSampler
from gnnrun.graphs.network import NetworkGraphs
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.tasks.items import hashed_pairs, shuffled_batches
from gnnrun.tasks.task import Inputs, Outcome, Subject, Task


class NetworkTask(Task):
    node_level = True

    def __init__(self, inputs: Inputs) -> None:
        super().__init__(inputs)
        if not isinstance(inputs.record, Network):
            kind = type(inputs.record).__name__.lower()
            raise InputError(
                f"This task needs one network, and the data is of the kind `{kind}`. For whole graphs use task=graph."
            )
        self.network = inputs.record
        self.graphs = NetworkGraphs(self.network, inputs.builder, self.fitted.get("features"))

    def fit_features(
        self,
        rows: np.ndarray,
        nodes: np.ndarray | None = None,
        links: np.ndarray | None = None,
        trained_links: np.ndarray | None = None,
    ) -> None:
        if "features" not in self.fitted:
            self.graphs.fit(rows, nodes, links, trained_links)
            self.fitted["features"] = self.graphs.fitted

    def rows_at(self, encoder: Encoder, graph: Graph, nodes: Tensor) -> Tensor:
        """The output at `nodes` for a training step, from the whole graph or from a sample around them."""
        if self.inputs.sampling is None:
            return encoder(graph).output.index_select(0, nodes)
        assert encoder.reach is not None
        fanout, (seeds, back) = self.inputs.sampling.fanout, nodes.unique(return_inverse=True)
        sampler = graph.from_edges(("sampler", fanout), lambda: NeighbourSampler(graph, fanout))
        return encoder(sampler.sample(seeds.cpu(), encoder.reach)).output.index_select(0, back)

    def batches_of(self, count: int) -> Iterable[Any]:
        """Indices into `count` training items: all at once, unless neighbours are sampled."""
        return (
            [slice(None)]
            if self.inputs.sampling is None
            else shuffled_batches(np.arange(count), self.inputs.sampling.batch_size)
        )

    def describe(self) -> dict[str, str]:
        return describe_graph(self.graph) | super().describe()

    def link_hashes(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        links = self.network.links
        return np.empty(0, dtype=np.int64) if links is None else hashed_pairs(self.network.ids, links.index[:, rows])

    def around(
        self,
        nodes: list[int],
        encoder: Encoder,
        read_out: Callable[[Tensor], Tensor],
        outcome: Callable[[Tensor], Outcome],
    ) -> Subject:
        """A prediction that `read_out` makes from the rows of `nodes`."""
        return subject_around(
            self.graph, self.network.ids, self.graphs.feature_names, nodes, encoder, read_out, outcome
        )


def subject_around(
    graph: Graph,
    ids: np.ndarray,
    features: list[str],
    nodes: list[int],
    encoder: Encoder,
    read_out: Callable[[Tensor], Tensor],
    outcome: Callable[[Tensor], Outcome],
) -> Subject:
    """On the nodes that the encoder can reach, and one hop more, which keeps their degrees right."""
    source, target = graph.edge_index
    hops = torch.full((graph.num_nodes,), graph.num_nodes, device=source.device)
    hops[nodes] = 0
    reach = encoder.reach
    if reach is None:
        kept = torch.arange(graph.num_nodes, device=source.device)
    else:
        for hop in range(1, reach + 2):
            found = source[hops[target] == hop - 1]
            hops[found] = hops[found].clamp(max=hop)
        kept = (hops <= reach + 1).nonzero().squeeze(1)
    part, focus = graph.keep_nodes(kept), torch.searchsorted(kept, kept.new_tensor(nodes))
    subject = Subject(
        part,
        ids[kept.cpu().numpy()].tolist(),
        features,
        lambda masked: read_out(encoder(masked).output[focus]),
        outcome,
        focus.tolist(),
    )
    return (
        subject
        if reach is None
        else replace(subject, nodes_in_reach=hops[kept] <= reach, edges_in_reach=hops[kept][part.edge_index[1]] < reach)
    )
