"""`task=reconstruct`: hiding part of a graph, and predicting it from the rest."""

from dataclasses import replace
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.gpu.indexing import places_in
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import node_features, scale_features
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.numbering import graph_sizes, membership, pair_numbers
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, SparseMatrix, linear_map
from gnnrun.models.speedups.row_chunks import sum_chunks
from gnnrun.options import Count, Share
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.objective import Metric, PositiveClass
from gnnrun.tasks.predictors.unlabelled.predictor import EmbeddingPredictor
from gnnrun.tasks.unlabelled.base import UnlabelledTask
from gnnrun.tasks.unlabelled.preparation import FlatPooling, HoldOut, prepare_unlabelled
from gnnrun.tasks.unlabelled.views import for_masking

WIDEST_EDGE_DECODER = 64
LEAST_SQUARE = 1e-24
"""Of a length, as in `F.normalize`."""


class Pairs(NamedTuple):
    ends: Tensor
    """[num_pairs, 2]"""
    signs: Tensor
    """−1 for an edge, and 1 for a random pair."""
    weights: Tensor
    """In the loss. Either kind has half of it."""


class Masked(NamedTuple):
    shown: Graph
    hidden_nodes: Tensor
    hidden_edges: Tensor
    hidden_links: Tensor
    """Those of `hidden_edges` that are scored. An edge and its mirror have one score, so only the first is."""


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
        self.feature_decoder = None if hide == "edges" else Linear(width, self.graph.x.shape[1])

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        masked = self.draw(lambda: self._mask(graph, encoder))
        z = self.head.of_nodes(encoder, masked.shown)
        loss = 0 * z.sum()  # A small graph may have nothing hidden.
        if self.edge_decoder is not None and len(masked.hidden_edges):
            pairs = self.draw(lambda: _pairs_to_tell_apart(graph, masked))
            loss = loss + _edge_loss(self.edge_decoder, z, pairs)
        if self.feature_decoder is not None and len(masked.hidden_nodes):
            loss = loss + _feature_loss(self.feature_decoder, z, graph, masked.hidden_nodes)
        return loss

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        if self.hide == "edges":
            unused["task.node_rate"] = "task.hide=edges"
        if self.hide == "features":
            unused["task.edge_rate"] = "task.hide=features"
        return unused

    def _mask(self, graph: Graph, encoder: Encoder) -> Masked:
        device = graph.x.device
        # Both directions of an edge are hidden together.
        is_hidden_pair = torch.rand(graph.num_edges, device=device) < self.edge_rate
        is_hidden_edge = is_hidden_pair.index_select(0, pair_numbers(graph))
        is_hidden_node = torch.rand(graph.num_nodes, device=device) < self.node_rate
        source, target = graph.edge_index
        is_hidden_link = is_hidden_edge & (source <= target) if graph.undirected else is_hidden_edge
        shown_edges, *hidden = places_in(~is_hidden_edge, is_hidden_node, is_hidden_edge, is_hidden_link)
        shown = graph
        if self.feature_decoder is not None:
            shown = scale_features(for_masking(shown, encoder), (~is_hidden_node).float())
        if self.edge_decoder is not None:
            shown = replace(shown.keep_edges(shown_edges), undirected=graph.undirected)
        return Masked(shown, *hidden)


def _pairs_to_tell_apart(graph: Graph, masked: Masked) -> Pairs:
    """Each hidden link, which counts for its mirror too, and the source of each hidden edge with a random node."""
    source = graph.edge_index[0, masked.hidden_edges]
    others = torch.stack([source, _random_nodes_beside(source, graph)], 1)
    edges = graph.edge_index.T[masked.hidden_links]
    counts = torch.ones(len(edges), device=edges.device)
    if graph.undirected:
        counts = counts + (edges[:, 0] < edges[:, 1])
    ones = counts.new_ones(len(others))
    signs = torch.cat([-torch.ones_like(counts), ones])
    return Pairs(torch.cat([edges, others]), signs, torch.cat([counts, ones]) / (2 * len(others)))


def _edge_loss(decoder: nn.Module, z: Tensor, pairs: Pairs) -> Tensor:
    """As in MaskGAE: an MLP of the product of both ends tells hidden edges from random pairs."""

    def of_chunk(ends: Tensor, chunk: slice) -> Tensor:
        source, target = ends.unbind(1)
        logits = decoder(source * target).squeeze(1)
        return (F.softplus(logits * pairs.signs[chunk]) * pairs.weights[chunk]).sum()

    return sum_chunks(of_chunk, z, pairs.ends, decoder.parameters())


def _feature_loss(decoder: Linear, z: Tensor, graph: Graph, hidden: Tensor) -> Tensor:
    """As in GraphMAE: a hidden node's features are predicted from its neighbours, with the loss (1 − cos)³."""
    of_neighbours = (propagation(graph, True, "symmetric") @ z.index_fill(0, hidden, 0)).index_select(0, hidden)
    x = node_features(graph)
    if isinstance(x, Tensor):
        guess = F.normalize(decoder(of_neighbours), dim=1)
        cosines = (guess * F.normalize(x.index_select(0, hidden), dim=1)).sum(1)
    else:
        with torch.autocast(z.device.type, enabled=False):
            cosines = _cosines_with_sparse(decoder, of_neighbours.to(decoder.weight.dtype), x, hidden)
    return (1 - cosines).pow(3).mean()


def _cosines_with_sparse(decoder: Linear, h: Tensor, x: SparseMatrix, nodes: Tensor) -> Tensor:
    """Between each guess W h + b and the features of its node, without making the guesses, which are wide.

    With b as a last column of W and a 1 after h, the guess has the dot product h · (Wᵀ x) and the square h · (WᵀW h).
    """
    weight = torch.column_stack([decoder.weight, decoder.bias])
    h = F.pad(h, (0, 1), value=1.0)
    dots = (h * (x @ weight).index_select(0, nodes)).sum(1)
    guess_squares = (h * (linear_map(h, weight.T @ weight))).sum(1)
    squared_x = SparseMatrix(x.pattern, x.values.square())
    truth_squares = squared_x.product(weight.new_ones(x.shape[1], 1)).squeeze(1).index_select(0, nodes)
    return dots * guess_squares.clamp(min=LEAST_SQUARE).rsqrt() * truth_squares.clamp(min=LEAST_SQUARE).rsqrt()


def _random_nodes_beside(nodes: Tensor, graph: Graph) -> Tensor:
    """A random node from the graph of each of `nodes`."""
    batch = membership(graph)
    sizes = graph_sizes(graph)
    starts = sizes.cumsum(0) - sizes
    owner = batch[nodes]
    return starts[owner] + torch.randint_like(nodes, 2**31) % sizes[owner]
