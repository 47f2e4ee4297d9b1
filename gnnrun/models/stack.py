"""An encoder made of one kind of message-passing layer, with the remedies for depth that suit any layer."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Literal, TypedDict

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.block import Block, fuse_relu_and_dropout
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.features import node_features
from gnnrun.models.large_operator import suits_large_operator
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.feed_forward import ROWS_KEPT, FeedForward
from gnnrun.models.layers.norm import make_norm, reach_with_norm
from gnnrun.models.readout.pooling import pool
from gnnrun.models.shortcuts import takes_shortcuts
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.models.speedups.chunks import apply_in_chunks, count_chunks
from gnnrun.models.speedups.hop_trimming import keep_nodes_of, trimmed_graphs
from gnnrun.models.speedups.shared_layers import apply_in_team
from gnnrun.models.widths import Widths
from gnnrun.options import Depth, FeatureNorm, Rate, Skip, Width

Activation = Literal["relu", "elu", "gelu", "tanh"]
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "elu": F.elu,
    "gelu": F.gelu,
    "tanh": torch.tanh,
}

InputMap = Literal["auto", "linear"]
DropoutAt = Literal["before", "after"]
FeedForwardNorm = Literal["auto", "none", "batch", "layer"]

MakeLayer = Callable[[int, int, bool], nn.Module]
"""Makes one layer from `in_channels`, `out_channels`, and whether that layer gives the encoder's output.

The layer is called as `layer(x, graph)`, and maps [num_nodes, in_channels] to [num_nodes, out_channels]. The first
layer's `x` may be a `SparseMatrix`, which `sparse.Linear` accepts, and which `x.to_dense()` makes a tensor.
`encoders/pyg` makes such a layer of any of PyG's convolutions.
"""


class Wiring(TypedDict, total=False):
    """The options of a `Stack` that no layer needs to know of, and that a model passes on as they are."""

    input_map: InputMap
    input_dropout: Rate | None
    dropout_at: DropoutAt
    feed_forward: bool
    feed_forward_norm: FeedForwardNorm
    linear_head: bool


class Stack(Encoder):
    """`layers` blocks in a row, each of which is X' = activation(norm(layer(dropout(X)))). `skip` joins them:

        none       The last layer gives the output, without norm or activation.
        residual   Each block adds its input. That needs one width throughout, so a linear `input_projection` comes
                   before the blocks, and `output_projection` after them.
        initial    The same, but each block adds the input of the first.
        concat     `output_projection` reads the embeddings of all blocks (jumping knowledge).
        learned    A linear map of each layer's input is added to its output, before the norm. `output_projection`
                   comes after the blocks.

    The options of `Wiring` add the other parts of the tuned classic GNNs. `Block` has the order of all steps.

        input_map=linear    Start with an `input_projection` whatever the skip, and without an activation.
        input_dropout       The rate for the node features, in place of `dropout`.
        dropout_at=after    Dropout follows each activation, and so spares the features and what a skip adds.
        feed_forward        Each hidden block ends in a `FeedForward`. Its norm is `feature_norm` unless one is named.
        linear_head         The user's way to ask for `linear_output`.

    A subclass passes `make_layer`, and says with the next three arguments what its layers need and allow. The
    keyword-only arguments are the user's options.

        linear_output          End in an `output_projection` even with `skip=none`.
        activate_in_place      A ReLU may overwrite a layer's output, which saves a copy. This is not for layers that
                               need their output in the backward pass, as one that ends in a max does.
        needs_source_degrees   A message depends on the degree of its source, so the layer must see the whole graph.

    The stack takes each layer to reach one hop, and to keep nothing for each edge. A subclass corrects that afterwards,
    with `self.capabilities = dataclasses.replace(self.capabilities, ...)`.
    """

    def __init__(
        self,
        make_layer: MakeLayer,
        linear_output: bool = False,
        activate_in_place: bool = False,
        needs_source_degrees: bool = False,
        *,
        in_channels: int,
        out_channels: int,
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        input_map: InputMap = "auto",
        input_dropout: Rate | None = None,
        dropout_at: DropoutAt = "before",
        feed_forward: bool = False,
        feed_forward_norm: FeedForwardNorm = "auto",
        linear_head: bool = False,
    ) -> None:
        super().__init__()
        self.capabilities = Capabilities(
            reach=reach_with_norm(layers, feature_norm), floats_around_layer=ROWS_KEPT * hidden if feed_forward else 0
        )
        self.needs_source_degrees = needs_source_degrees
        self.skip = skip
        self.input_map = input_map
        self.dropout_at = dropout_at
        self.has_feed_forward = feed_forward
        self.head_was_asked_for = linear_head
        self.drop_edge = DropEdge(drop_edge)
        self.dropout = Dropout(dropout)
        self.has_own_input_rate = input_dropout is not None
        shares_dropout = input_dropout is None and dropout_at == "before"
        self.input_dropout = self.dropout if shares_dropout else Dropout(input_dropout or 0.0)
        in_place = activate_in_place and activation == "relu"
        self.activation = torch.relu_ if in_place else ACTIVATIONS[activation]

        has_projection = input_map == "linear" or skip in ("residual", "initial")
        projects_output = linear_head or linear_output or skip != "none"
        self.widths = Widths(
            first_input=hidden if has_projection else in_channels,
            hidden=hidden,
            last_output=hidden if projects_output else out_channels,
            num_layers=layers,
        )
        self.input_projection = Linear(in_channels, hidden) if has_projection else None
        inner_norm = feature_norm if feed_forward_norm == "auto" else feed_forward_norm
        blocks = self._make_blocks(make_layer, feature_norm, inner_norm, projects_output)
        if in_place and not projects_output and not feed_forward and dropout_at == "before":
            blocks = fuse_relu_and_dropout(blocks, self.dropout)
        self.blocks = nn.ModuleList(blocks)
        embedding_width = layers * hidden if skip == "concat" else hidden
        self.output_projection = Linear(embedding_width, out_channels) if projects_output else None

    def forward(self, graph: Graph) -> Encoding:
        out, embeddings = self._before_projection(graph)
        if self.output_projection is not None:
            out = self.output_projection(out)
        return Encoding(out, embeddings)

    def mean_output(self, graph: Graph) -> Tensor:
        """Takes the mean before the output projection. That is linear, so the result is the same, from fewer rows."""
        overrides_forward = type(self).forward is not Stack.forward
        if self.output_projection is None or overrides_forward:
            return super().mean_output(graph)
        out, _ = self._before_projection(graph)
        return self.output_projection(pool(out, graph, "mean"))

    def replace_input_dropout(self, dropout: Dropout) -> None:
        """For a subclass that drops the node features in a way of its own."""
        self.input_dropout = dropout
        if self.input_projection is None:
            self.blocks[0].dropout = dropout

    def unused_options(self) -> dict[str, str]:
        unused = {}
        if self.output_projection is not None and not self.head_was_asked_for:
            unused["model.linear_head"] = "this model ends in a linear map either way"
        if not self.has_feed_forward:
            unused["model.feed_forward_norm"] = "it is for model.feed_forward=true"
        if not self.dropout.rate:
            unused["model.dropout_at"] = "dropout is 0"
        elif self._drops_alike_either_way():
            unused["model.dropout_at"] = "with model.input_dropout set, both choices drop between the same steps here"
        if self.output_projection is None and len(self.blocks) == 1:
            options = ["feature_norm", "model.activation", "model.feed_forward", "model.feed_forward_norm"]
            if self.input_projection is None:
                options.append("hidden")
            if self.blocks[0].dropout is not self.dropout:
                options.append("dropout")
            unused |= dict.fromkeys(options, "with layers=1 there is no hidden layer")
        return unused

    def _drops_alike_either_way(self) -> bool:
        """Whether "after one activation" is just "before the next layer", and the features have their own rate."""
        is_a_plain_chain = self.skip in ("none", "learned") and self.input_projection is None
        return self.has_own_input_rate and is_a_plain_chain and not self.has_feed_forward

    def _make_blocks(
        self, make_layer: MakeLayer, feature_norm: FeatureNorm, inner_norm: FeatureNorm, projects_output: bool
    ) -> list[Block]:
        """`inner_norm` is that of the feed-forward blocks."""
        blocks = []
        for number, (in_channels, out_channels) in enumerate(self.widths.of_layers, 1):
            is_output = number == self.widths.num_layers and not projects_output
            layer = make_layer(in_channels, out_channels, is_output)
            dropout = self._dropout_before(number)
            if is_output:
                blocks.append(Block(layer, dropout=dropout))
                continue
            feed_forward = None
            if self.has_feed_forward:
                feed_forward = FeedForward(out_channels, inner_norm, self.activation, self.dropout)
            block = Block(
                layer,
                dropout=dropout,
                learned_skip=Linear(in_channels, out_channels) if self.skip == "learned" else None,
                norm=None if feature_norm == "none" else make_norm(feature_norm, out_channels),
                activation=self.activation,
                output_dropout=self.dropout if self.dropout_at == "after" else None,
                skip=self.skip,
                feed_forward=feed_forward,
            )
            blocks.append(block)
        return blocks

    def _dropout_before(self, block_number: int) -> Dropout | None:
        if block_number == 1 and self.input_projection is None:
            return self.input_dropout
        return self.dropout if self.dropout_at == "before" else None

    @cached_property
    def _takes_shortcuts(self) -> bool:
        """First asked in a forward pass, when a subclass has put in all its own layers."""
        return takes_shortcuts(self)

    def _apply_layer(self, layer: nn.Module, x: NodeFeatures, graph: Graph) -> Tensor:
        if graph.team is not None and self._shares_layers(graph):
            return apply_in_team(partial(self._apply_layer, layer), x, graph)
        num_chunks = count_chunks(graph, self.capabilities.floats_per_edge, self.needs_source_degrees)
        return apply_in_chunks(layer, x, graph, num_chunks)

    def _shares_layers(self, graph: Graph) -> bool:
        """A large graph's operator shares out its own products, without a copy of each process's edges."""
        if suits_large_operator(graph) and self.capabilities.floats_per_edge == 0:
            return False
        return self._takes_shortcuts and self.capabilities.reach == len(self.blocks)

    def _before_projection(self, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        """The input of the output projection (or the output, if there is none), and the embeddings after each block."""
        graph = self.drop_edge(graph)
        x = node_features(graph)
        if self.input_projection is not None:
            x = self.input_projection(self.input_dropout(x))
            if self.input_map == "auto":
                x = self.activation(x)

        initial = x
        embeddings = []
        graphs = trimmed_graphs(graph, self.capabilities.reach, len(self.blocks), self._takes_shortcuts)
        for block, (graph, next_graph) in zip(self.blocks, graphs, strict=True):
            x = block(x, initial, graph, next_graph, self._apply_layer)
            embeddings.append(x)

        out = embeddings[-1]
        if self.skip == "concat":
            out = torch.cat([keep_nodes_of(next_graph, embedding) for embedding in embeddings], 1)
        if self.output_projection is not None and self.dropout_at == "before":
            out = self.dropout(out)
        return out, embeddings
