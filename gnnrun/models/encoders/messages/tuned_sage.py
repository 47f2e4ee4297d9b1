"""The default for a user's own graph: GraphSAGE that also knows degrees, set up to need no tuning."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.gpu.indexing import counts_of
from gnnrun.data.graph import Graph
from gnnrun.errors import counted
from gnnrun.models.encoders.messages.sage import SAGE, SAGELayer
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.layers.word_dropout import WordDropout
from gnnrun.models.operator import at_targets
from gnnrun.models.sparse import NodeFeatures


class DegreeSAGELayer(SAGELayer):
    """x'_i = W_own x_i + W_neighbours aggregate_j(x_j) + w log(1 + d_i) + b, with d_i the number of edges into i.

    A mean forgets how many neighbours there were, and that is often the best evidence that a graph has.
    """

    def __init__(self, in_channels: int, out_channels: int, neighbourhood: Neighbourhood) -> None:
        super().__init__(in_channels, out_channels, neighbourhood)
        self.of_degree = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        return super().forward(x, graph).addcmul_(at_targets(_log_degrees(graph), graph), self.of_degree)


class TunedSAGE(SAGE):
    """A stack of `DegreeSAGELayer`s. Unless `input_dropout` is set, the features get `WordDropout`."""

    layer_class = DegreeSAGELayer

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not self.has_own_input_rate:
            self.replace_input_dropout(WordDropout(self.dropout.rate))

    def notes(self, graph: Graph) -> list[str]:
        size = f"{counted(len(self.blocks), 'layer')} of width {self.widths.hidden}"
        notes = [f"The model is tuned_sage, a GraphSAGE with {size}. `gnnrun list model` shows the others."]
        if graph.edge_attr is not None:
            notes.append("It passes no features of edges on to the nodes. model=gine does.")
        if graph.edge_type is not None:
            notes.append("It treats all types of edge alike. model=rgcn tells them apart.")
        return notes


def _log_degrees(graph: Graph) -> Tensor:
    """[num_nodes, 1]. In a sample they are those of the whole graph, and an edge that a probe scales counts so."""
    target = graph.edge_index[1]

    def count() -> Tensor:
        if graph.sampled is not None:
            degrees = graph.sampled.full_degrees[:, 2]
        else:
            degrees = counts_of(target, graph.num_nodes).float()
        if graph.message_scale is not None:
            degrees = degrees.index_add(0, target, graph.message_scale.to(degrees.dtype) - 1).clamp(min=0)
        return degrees.log1p()[:, None]

    return graph.from_edges("log degrees", count)
