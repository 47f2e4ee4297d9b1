"""Rounds of propagation that keep one width, as in SGC, APPNP and GCNII."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoding
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.norm import make_norm, reach_with_norm
from gnnrun.models.operator import propagation
from gnnrun.models.speedups.fused_dropout import relu_and_dropout_
from gnnrun.models.speedups.hop_trimming import keep_nodes_of, trimmed_graphs
from gnnrun.options import FeatureNorm, FixedSkip, Normalization


class Diffusion(nn.Module):
    """`layers` rounds of X' = update(norm((1 − α) S dropout(X) + α X₀)), where X₀ is the input of the first.

    `updates` holds a module for each round, which a ReLU follows. Without them, only the norms have weights.

    `skip=residual` and `initial` average a round's result with X or with X₀: a sum would double it every round.
    `skip=concat` makes the output of all rounds' results side by side.
    """

    def __init__(
        self,
        channels: int,
        *,
        layers: int,
        alpha: float,
        self_loops: bool,
        normalization: Normalization,
        skip: FixedSkip,
        feature_norm: FeatureNorm,
        dropout: float = 0.0,
        updates: Sequence[nn.Module] = (),
    ) -> None:
        super().__init__()
        if skip == "initial" and alpha:
            raise InputError("This model already has the skip=initial connection. Set its strength with model.alpha.")
        self.alpha = alpha
        self.self_loops = self_loops
        self.normalization = normalization
        self.skip = skip
        self.out_channels = layers * channels if skip == "concat" else channels
        self.capabilities = Capabilities(
            needs_degrees=normalization != "none", reach=reach_with_norm(layers, feature_norm), allows_shortcuts=True
        )
        self.dropout = Dropout(dropout)
        self.norms = nn.ModuleList(make_norm(feature_norm, channels) for _ in range(layers))
        self.updates = nn.ModuleList(updates)

    def forward(self, initial: Tensor, graph: Graph) -> Encoding:
        """[num_nodes, channels] -> [num_nodes, out_channels], and the result of each round."""
        updates = iter(self.updates)
        restart = self.alpha * initial if self.alpha else None
        x = initial
        is_dropped = False
        embeddings = []
        graphs = trimmed_graphs(graph, self.capabilities.reach, len(self.norms), rectangular=True)
        for number, (norm, (graph, next_graph)) in enumerate(zip(self.norms, graphs, strict=True), 1):
            operator = propagation(graph, self.self_loops, self.normalization).scaled(1 - self.alpha)
            out = operator @ (x if is_dropped else self.dropout(x))
            if restart is not None:
                restart = keep_nodes_of(next_graph, restart)
                out.add_(restart)
            out = norm(out, next_graph)
            if self.updates:
                out = next(updates)(out)
                is_dropped = self.skip == "none" and number < len(self.norms)  # Only the next round reads it.
                out = relu_and_dropout_(self.dropout, out) if is_dropped else out.relu_()
            if self.skip == "residual":
                out = (out + keep_nodes_of(next_graph, x)) / 2
            elif self.skip == "initial":
                out = (out + keep_nodes_of(next_graph, initial)) / 2
            embeddings.append(out)
            x = out
        if self.skip == "concat":
            x = torch.cat([keep_nodes_of(next_graph, embedding) for embedding in embeddings], 1)
        return Encoding(x, embeddings)
