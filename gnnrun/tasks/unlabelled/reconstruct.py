"""Hiding part of a graph and predicting it from the rest."""

from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.aggregation import two_layers
from gnnrun.models.layers.remedies import pair_numbers
from gnnrun.models.layers.selection import membership
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import scale_features
from gnnrun.options import Share
from gnnrun.tasks.links.link import link_loss
from gnnrun.tasks.task import Inputs
from gnnrun.tasks.unlabelled.base import UnlabelledTask


class ReconstructTask(UnlabelledTask):
    """Hidden edges are told from random pairs by an MLP of the product of their ends' rows (as in MaskGAE). A hidden
    node's features are predicted from its neighbours' rows, and compared by a scaled cosine error (as in GraphMAE)."""

    reads_edges = True

    def __init__(
        self,
        inputs: Inputs,
        *,
        hide: Literal["edges", "features", "both"] = "both",
        edge_rate: Share = 0.7,
        node_rate: Share = 0.5,
        **unlabelled: Any,
    ) -> None:
        super().__init__(inputs, **unlabelled)
        self.edge_rate, self.node_rate, width = edge_rate, node_rate, inputs.width
        if not self.graph.num_edges:
            raise InputError(
                "task=reconstruct needs edges, to hide them or to predict across them. Use another graph=."
            )
        self.edge_decoder = two_layers(width, min(width, 64), 1) if hide != "features" else None
        self.feature_decoder = nn.Linear(width, self.graph.x.shape[1]) if hide != "edges" else None
        if hide != "both":
            self.idle["task.node_rate" if hide == "edges" else "task.edge_rate"] = f"task.hide={hide}"

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        device, shown = graph.x.device, graph
        edges = (torch.rand(graph.num_edges, device=device) < self.edge_rate)[pair_numbers(graph)]
        nodes = torch.rand(graph.num_nodes, device=device) < self.node_rate
        if self.feature_decoder is not None:
            shown = scale_features(shown, rows=(~nodes).float())
        if self.edge_decoder is not None:
            shown = shown.keep_edges((~edges).nonzero().squeeze(1))
        rows = self.activate(encoder(shown).output)
        loss = 0 * rows.sum()  # A small graph may have nothing hidden.
        if self.edge_decoder is not None and edges.any():
            hidden = graph.edge_index[:, edges]
            positive, negative = (
                self.edge_decoder(rows.index_select(0, a) * rows.index_select(0, b)).squeeze(1)
                for a, b in (hidden, (hidden[0], _others(hidden[0], graph)))
            )
            loss = loss + link_loss(positive, negative)
        if self.feature_decoder is not None and nodes.any():
            chosen = nodes.nonzero().squeeze(1)
            around = propagation(graph, True, "symmetric") @ (rows * ~nodes[:, None])
            guess = F.normalize(self.feature_decoder(around.index_select(0, chosen)), dim=1)
            truth = F.normalize(graph.x.index_select(0, chosen).to_dense(), dim=1)
            loss = loss + (1 - (guess * truth).sum(1)).pow(3).mean()
        return loss


def _others(nodes: Tensor, graph: Graph) -> Tensor:
    """A random node from the graph of each of `nodes`."""
    batch = membership(graph)
    sizes = torch.bincount(batch)
    return (sizes.cumsum(0) - sizes)[batch[nodes]] + torch.randint_like(nodes, 2**31) % sizes[batch[nodes]]
