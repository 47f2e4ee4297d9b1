"""One step of a `Stack`: a message-passing layer, and what goes around it."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import NodeFeatures
from gnnrun.models.speedups.fused_dropout import relu_and_dropout_
from gnnrun.models.speedups.hop_trimming import keep_nodes_of
from gnnrun.options import Skip

ApplyLayer = Callable[[nn.Module, NodeFeatures, Graph], Tensor]


class Block(nn.Module):
    """The steps below, of which each that is None is left out.

        H  = dropout(X)
        H  = layer(H) + learned_skip(H)
        H  = output_dropout(activation(norm(H)))
        X' = feed_forward(H + skip)

    The skip is X with `residual`, the input of the first block with `initial`, and otherwise nothing.
    """

    def __init__(
        self,
        layer: nn.Module,
        *,
        dropout: nn.Module | None = None,
        learned_skip: nn.Module | None = None,
        norm: nn.Module | None = None,
        activation: Callable[[Tensor], Tensor] | None = None,
        output_dropout: nn.Module | None = None,
        skip: Skip = "none",
        feed_forward: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.layer = layer
        self.learned_skip = learned_skip
        self.norm = norm
        self.activation = activation
        self.output_dropout = output_dropout
        self.skip = skip
        self.feed_forward = feed_forward

    def forward(
        self, x: NodeFeatures, initial: NodeFeatures, graph: Graph, next_graph: Graph, apply: ApplyLayer
    ) -> Tensor:
        """[graph.num_nodes, in_channels] -> [next_graph.num_nodes, out_channels]

        Ordinarily `next_graph` is `graph`, and `apply` is a plain `layer(x, graph)`. For the exceptions, see
        `hop_trimming.py`, `chunks.py` and `shared_layers.py` in `speedups`.
        """
        dropped = x if self.dropout is None else self.dropout(x)
        out = keep_nodes_of(next_graph, apply(self.layer, dropped, graph))
        if self.learned_skip is not None:
            out = out + self.learned_skip(keep_nodes_of(next_graph, dropped))
        if self.norm is not None:
            out = self.norm(out, next_graph)
        if self.activation is not None:
            out = self.activation(out)
        if self.output_dropout is not None:
            out = self.output_dropout(out)
        if self.skip == "residual":
            out = out + keep_nodes_of(next_graph, x.to_dense())
        elif self.skip == "initial":
            out = out + keep_nodes_of(next_graph, initial.to_dense())
        if self.feed_forward is not None:
            out = self.feed_forward(out, next_graph)
        return out


def fuse_relu_and_dropout(blocks: list[Block], dropout: Dropout) -> list[Block]:
    """Blocks with the same final output, in which each dropout but the first has moved into the ReLU before it.

    Each block but the last must end in a ReLU, and only the next block may read its output: no skip connection can.
    """
    relu_dropout = partial(relu_and_dropout_, dropout)
    fused = []
    for block in blocks:
        own_dropout = block.dropout if block is blocks[0] else None
        activation = None if block is blocks[-1] else relu_dropout
        fused.append(Block(block.layer, dropout=own_dropout, norm=block.norm, activation=activation))
    return fused
