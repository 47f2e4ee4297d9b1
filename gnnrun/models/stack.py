"""A stack of message-passing layers, with the remedies for depth that any of them can take."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.layers.blockwise import BLOCK_FLOATS, apply_in_blocks
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.remedies import RowNorm, drop_edges
from gnnrun.models.readout.pooling import pool
from gnnrun.models.sparse import Linear, Rows, dense, features
from gnnrun.options import Depth, FeatureNorm, Rate, Skip, Width

Activation = Literal["relu", "elu", "gelu", "tanh"]
ACTIVATIONS = {
    "relu": nn.ReLU,
    "elu": nn.ELU,
    "gelu": nn.GELU,
    "tanh": nn.Tanh,
}
MakeLayer = Callable[[int, int, bool], nn.Module]
"""From input width, output width and whether the layer gives the final output, to a module of (rows, graph)."""


class Stack(Encoder):
    """h ← activation(norm(layer(dropout(h)))), `layers` times.

    With `skip=none` the last layer is the output, without norm or activation. `residual` adds each layer's input,
    and `initial` the first layer's; both need one width throughout, so linear maps go before and after the layers.
    `concat` maps the rows of all layers to the output, and `readout` asks for a linear output layer in any case.
    """

    needs_source_degrees = False

    def __init__(
        self,
        make_layer: MakeLayer,
        readout: bool = False,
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
    ) -> None:
        super().__init__()
        self.skip, self.drop_edge = skip, drop_edge
        self.reach = None if feature_norm == "pair" else layers
        self.dropout, self.activation = Dropout(dropout), ACTIVATIONS[activation]()
        self.entry = Linear(in_channels, hidden) if skip in ("residual", "initial") else None
        plain = skip == "none" and not readout
        widths = [hidden if self.entry else in_channels] + [hidden] * (layers - 1) + [out_channels if plain else hidden]
        self.layers = nn.ModuleList(
            make_layer(widths[index], widths[index + 1], plain and index == layers - 1) for index in range(layers)
        )
        # For estimates of memory. A wide input or output layer can outweigh all the hidden ones.
        self.mean_input_width = sum(widths[:-1]) // layers
        self.typical_width = max(hidden, sum(widths[1:]) // layers)
        self.hidden_layers = layers - plain
        self.norms = nn.ModuleList(
            RowNorm(feature_norm, hidden) for _ in range(layers - plain) if feature_norm != "none"
        )
        self.head = None if plain else Linear(hidden * (layers if skip == "concat" else 1), out_channels)
        if plain and layers == 1:
            self.idle |= dict.fromkeys(
                ("hidden", "feature_norm", "model.activation"), "with layers=1 there is no hidden layer"
            )

    def activate_in_place(self) -> None:
        """Saves a copy of the rows. Not for layers that need their output in the backward pass, as a max does."""
        if isinstance(self.activation, nn.ReLU):
            self.activation.inplace = True

    def forward(self, graph: Graph) -> Encoding:
        last, seen = self._before_head(graph)
        return Encoding(last if self.head is None else self.head(last), seen)

    def mean_output(self, graph: Graph) -> Tensor:
        """The head is linear, so it can take the means in place of every node's row."""
        if self.head is None or type(self).forward is not Stack.forward:
            return super().mean_output(graph)
        return self.head(pool(self._before_head(graph)[0], graph, "mean"))

    def _before_head(self, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        if self.training:
            graph = drop_edges(graph, self.drop_edge)
        rows: Rows = features(graph)
        if self.entry is not None:
            rows = self.activation(self.entry(self.dropout(rows)))
        # Where only the next layer reads the rows, they can be dropped out as they are activated.
        in_place = getattr(self.activation, "inplace", False) and self.head is None and graph.x.is_cpu
        drops_early = self.training and self.dropout.rate > 0 and in_place
        first, seen, norms = rows, [], list(self.norms)
        for index, layer in enumerate(self.layers):
            new = self._pass_messages(layer, rows if drops_early and index else self.dropout(rows), graph)
            if graph.sampled and self.reach:  # Later layers need only the nodes nearer to the seeds.
                graph = graph.within(self.reach - (index + 1) * self.reach // len(self.layers))
                new = new[: graph.num_nodes]
            if index < self.hidden_layers:
                new = norms[index](new, graph) if norms else new
                new = self.dropout.relu_and_drop_(new) if drops_early else self.activation(new)
            if self.entry is not None:
                new = new + dense(rows if self.skip == "residual" else first)[: len(new)]
            seen.append(rows := new)
        if self.head is None:
            return seen[-1], seen
        last = torch.cat([earlier[: graph.num_nodes] for earlier in seen], 1) if self.skip == "concat" else seen[-1]
        return self.dropout(last), seen

    def _pass_messages(self, layer: nn.Module, rows: Rows, graph: Graph) -> Tensor:
        blocks = -(-graph.num_edges * self.floats_per_edge // BLOCK_FLOATS)
        if blocks > 1 and not torch.is_grad_enabled() and not self.needs_source_degrees:
            return apply_in_blocks(layer, rows, graph, blocks)
        return layer(rows, graph)
