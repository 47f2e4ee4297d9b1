"""PNA (Corso et al. 2020, "Principal Neighbourhood Aggregation for Graph Nets")."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, Unpack

from pydantic import Field
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoders.named.layer import notes_on_types, rewritten
from gnnrun.models.encoders.named.pna_layer import convolve
from gnnrun.models.encoders.pyg.arguments import pna_degrees
from gnnrun.models.layers.neighbourhood import FLOATS_TO_SORT
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Count, Depth, FeatureNorm, Rate, Skip, Width

Aggregator = Literal["sum", "mean", "min", "max", "var", "std"]
Scaler = Literal["identity", "amplification", "attenuation", "linear", "inverse_linear"]
Aggregators = Annotated[Sequence[Aggregator], Field(min_length=1)]
Scalers = Annotated[Sequence[Scaler], Field(min_length=1)]


class PNA(Stack):
    """A stack of PyG's `PNAConv`, and then a linear map. A layer is [num_nodes, in_channels] -> [num_nodes, hidden]:

        m_ji = M(x_i ‖ x_j ‖ E(e_ji))
        x'_i = U(x_i ‖ s(d_i) · aggregate_j(m_ji), for each scaler s and each aggregator)

    E, M and U are linear, and d is the in-degree. `amplification` is log(d + 1) / δ and `attenuation` its inverse, with
    δ the mean of log(d + 1) in training. Each of the `towers` does all this for its own share of the channels.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        degree_histogram: tuple[int, ...],
        edge_channels: int = 0,
        aggregators: Aggregators = ("mean", "min", "max", "std"),
        scalers: Scalers = ("identity", "amplification", "attenuation"),
        towers: Count = 1,
        layers: Depth = 3,
        hidden: Width = 64,
        dropout: Rate = 0.0,
        skip: Skip = "residual",
        feature_norm: FeatureNorm = "layer",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        from torch_geometric.nn import PNAConv  # PyG takes seconds to import.

        if hidden % towers:
            raise InputError(f"hidden={hidden} is shared among model.towers={towers}. Make it a multiple of {towers}.")

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> nn.Module:
            conv = PNAConv(
                in_channels,
                out_channels,
                aggregators=list(aggregators),
                scalers=list(scalers),
                deg=pna_degrees(degree_histogram),
                edge_dim=edge_channels or None,
                towers=towers,
                divide_input=in_channels == hidden,  # Raw features go whole to each tower.
            )
            return rewritten(conv, partial(convolve, aggregators=aggregators, scalers=scalers))

        super().__init__(
            make_layer,
            linear_output=True,
            in_channels=in_channels,
            out_channels=out_channels,
            layers=layers,
            hidden=hidden,
            dropout=dropout,
            skip=skip,
            feature_norm=feature_norm,
            drop_edge=drop_edge,
            activation=activation,
            **wiring,
        )
        rows_per_node = 2 * len(aggregators) + len(scalers) + 3
        self.capabilities = replace(
            self.capabilities,
            floats_per_edge=FLOATS_TO_SORT + edge_channels,
            floats_per_node=rows_per_node * self.widths.mean_input,
            allows_shortcuts=True,
        )

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_types("PNA", graph)
