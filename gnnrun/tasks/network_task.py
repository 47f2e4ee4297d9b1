"""What the tasks on one network share."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Network
from gnnrun.errors import InputError
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.graphs.preprocessors.network import NetworkGraphs
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.tasks.items import shuffled_batches
from gnnrun.tasks.network_hashes import NetworkHashes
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
        trained_edge_rows: np.ndarray | None = None,
    ) -> None:
        if "features" not in self.fitted:
            self.graphs.fit(rows, nodes, links, trained_edge_rows, self.label_copies)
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

    @cached_property
    def hashes(self) -> NetworkHashes:
        return NetworkHashes(self.network, None if self.graphs.fitted.get("structural") else self.graph.x)

    def content_key(self, rows: np.ndarray) -> float:
        return node_content_key(self.graph, rows)

    def end_columns(self, pairs: np.ndarray) -> dict[str, np.ndarray]:
        """The ids of both ends as the user's files have them, with their types where ids repeat between types."""
        network = self.network
        source, target = network.ids[pairs[:2]]
        columns = {"id": source + "," + target, "source": source, "target": target}
        if network.typed_ids is not None:
            columns["source"], columns["target"] = network.typed_ids[pairs[:2]]
            columns["source_type"], columns["target_type"] = network.type_of_nodes()[pairs[:2]]
        return columns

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


def node_content_key(graph: Graph, nodes: np.ndarray) -> float:
    """The mean of these nodes' features and degrees."""
    chosen = torch.from_numpy(nodes).to(graph.x.device)
    degree = torch.bincount(graph.edge_index[1], minlength=graph.num_nodes)
    return (graph.x.index_select(0, chosen).double().sum() + degree[chosen].sum()).item() / len(nodes)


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
