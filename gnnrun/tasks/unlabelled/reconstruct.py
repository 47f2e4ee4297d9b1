"""`task=reconstruct`: hiding part of a graph, and predicting it from the rest."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import scale_features
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.numbering import membership, pair_numbers
from gnnrun.models.operator import propagation
from gnnrun.options import Count, Share
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.links.scorer import link_loss
from gnnrun.tasks.objectives.objective import Metric, PositiveClass
from gnnrun.tasks.predictors.unlabelled.predictor import EmbeddingPredictor
from gnnrun.tasks.unlabelled.base import UnlabelledTask
from gnnrun.tasks.unlabelled.preparation import FlatPooling, HoldOut, prepare_unlabelled

WIDEST_EDGE_DECODER = 64


class ReconstructTask(UnlabelledTask):
    """Each step hides a share `edge_rate` of the edges, the features of a share `node_rate` of the nodes, or both."""

    predictor_class = EmbeddingPredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        hide: Literal["edges", "features", "both"] = "both",
        edge_rate: Share = 0.7,
        node_rate: Share = 0.5,
        pooling: FlatPooling | None = None,
        batch_size: Count = 128,
        hold_out: HoldOut = "none",
        positive: PositiveClass = None,
        metric: Metric = "auto",
    ) -> None:
        prepared = prepare_unlabelled(inputs, batch_size, hold_out, positive, metric)
        predictor = self.predictor_class(**prepared.predictor_fields(inputs, pooling, batch_size))
        super().__init__(inputs, prepared, predictor, reads_edges=True, metric=metric)
        if not self.graph.num_edges:
            raise InputError(
                "task=reconstruct needs edges, to hide them or to predict across them. Use another graph=."
            )
        self.hide = hide
        self.edge_rate = edge_rate
        self.node_rate = node_rate
        width = inputs.width
        self.edge_decoder = None if hide == "features" else two_layers(width, min(width, WIDEST_EDGE_DECODER), 1)
        self.feature_decoder = None if hide == "edges" else nn.Linear(width, self.graph.x.shape[1])

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        device = graph.x.device
        # Both directions of an edge are hidden together.
        is_hidden_edge = (torch.rand(graph.num_edges, device=device) < self.edge_rate)[pair_numbers(graph)]
        is_hidden_node = torch.rand(graph.num_nodes, device=device) < self.node_rate
        shown = graph
        if self.feature_decoder is not None:
            shown = scale_features(shown, (~is_hidden_node).float())
        if self.edge_decoder is not None:
            shown = shown.keep_edges((~is_hidden_edge).nonzero().squeeze(1))

        z = self.head.of_nodes(encoder, shown)
        loss = 0 * z.sum()  # A small graph may have nothing hidden.
        if self.edge_decoder is not None and is_hidden_edge.any():
            loss = loss + _edge_loss(self.edge_decoder, z, graph, is_hidden_edge)
        if self.feature_decoder is not None and is_hidden_node.any():
            loss = loss + _feature_loss(self.feature_decoder, z, graph, is_hidden_node)
        return loss

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        if self.hide == "edges":
            unused["task.node_rate"] = "task.hide=edges"
        if self.hide == "features":
            unused["task.edge_rate"] = "task.hide=features"
        return unused


def _edge_loss(decoder: nn.Module, z: Tensor, graph: Graph, is_hidden: Tensor) -> Tensor:
    """As in MaskGAE: an MLP of the product of both ends tells hidden edges from random pairs."""
    source, target = graph.edge_index[:, is_hidden]
    stranger = _random_nodes_beside(source, graph)
    positive = decoder(z.index_select(0, source) * z.index_select(0, target))
    negative = decoder(z.index_select(0, source) * z.index_select(0, stranger))
    return link_loss(positive.squeeze(1), negative.squeeze(1))


def _feature_loss(decoder: nn.Module, z: Tensor, graph: Graph, is_hidden: Tensor) -> Tensor:
    """As in GraphMAE: a hidden node's features are predicted from its neighbours, with the loss (1 − cos)³."""
    hidden = is_hidden.nonzero().squeeze(1)
    of_neighbours = propagation(graph, True, "symmetric") @ (z * ~is_hidden[:, None])
    guess = F.normalize(decoder(of_neighbours.index_select(0, hidden)), dim=1)
    truth = F.normalize(graph.x.index_select(0, hidden).to_dense(), dim=1)
    return (1 - (guess * truth).sum(1)).pow(3).mean()


def _random_nodes_beside(nodes: Tensor, graph: Graph) -> Tensor:
    """A random node from the graph of each of `nodes`."""
    batch = membership(graph)
    sizes = torch.bincount(batch)
    starts = sizes.cumsum(0) - sizes
    owner = batch[nodes]
    return starts[owner] + torch.randint_like(nodes, 2**31) % sizes[owner]
