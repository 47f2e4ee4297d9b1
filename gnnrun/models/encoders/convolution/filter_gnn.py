"""A GNN of graph filters (Gama et al. 2020, "Stability Properties of Graph Neural Networks")."""

from dataclasses import replace
from typing import Annotated, Literal, Unpack

import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoding
from gnnrun.models.layers.conv.filter_bank import FilterBank
from gnnrun.models.layers.conv.shift import Shift, first_spectrum, spectral_norms
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, NonNegative, Normalization, Rate, Skip, Width

Taps = Annotated[int, Field(ge=1, le=100)]
ShiftName = Literal["adjacency", "laplacian"]

PENALTY_POINTS = 21
CURVE_POINTS = 101
CURVES_PER_LAYER = 8


class FilterGNN(Stack):
    """A stack of `FilterBank`s, X' = Σ_k S^k X W_k + b, each followed by the activation, and then a linear map.

    `lipschitz` weighs a penalty on the largest norm of λ h′(λ) over the range of the spectrum, summed over layers.
    Filters for which that is small change little when the graph is perturbed.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        taps: Taps = 3,
        shift: ShiftName = "adjacency",
        scaled: bool = True,
        lipschitz: NonNegative = 0.0,
        self_loops: bool = False,
        normalization: Normalization = "none",
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        shift_operator = Shift(shift == "laplacian", self_loops, normalization, scaled)

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> FilterBank:
            return FilterBank(in_channels, out_channels, taps, shift_operator)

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
        self.taps = taps
        self.shift = shift_operator
        self.lipschitz = lipschitz
        self.spectral_radius = 1.0
        """Of the graph that it last trained on, since `penalty` is given no graph. A scaled operator's is always 1."""
        # The norm that scales the operator depends on the whole graph.
        sees_whole_graph = scaled or self.capabilities.reach is None
        self.capabilities = replace(
            self.capabilities,
            reach=None if sees_whole_graph else layers * (taps - 1),
            floats_per_node=taps * self.widths.typical,
            # A layer shifts several times, so it cannot leave rows out. Scaled, it has no reach and is never told to.
            allows_shortcuts=scaled,
        )

    @property
    def banks(self) -> list[FilterBank]:
        return [module for module in self.blocks.modules() if isinstance(module, FilterBank)]

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        if self.training and self.lipschitz and not self.shift.scaled:
            self.spectral_radius = graph.from_edges(("radius", self.shift), lambda: self._norms(graph).max().item())
        return super().forward(graph)

    def penalty(self) -> Tensor | None:
        if not self.lipschitz:
            return None
        banks = self.banks
        unit_range = torch.linspace(*self.shift.eigenvalue_range(1.0), PENALTY_POINTS, device=banks[0].bias.device)
        eigenvalues = self.spectral_radius * unit_range
        steepest = [bank.log_slope(eigenvalues).norm(dim=(1, 2)).max() for bank in banks]
        return self.lipschitz * torch.stack(steepest).sum()

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        if self.taps == 1:
            options = ("model.shift", "model.scaled", "model.lipschitz", "self_loops", "normalization", "drop_edge")
            return unused | dict.fromkeys(options, "one tap never shifts")
        if self.shift.laplacian and self.shift.normalization == "none":
            return unused | {"self_loops": "a self-loop cancels in D − A"}
        return unused

    def tables(self, graph: Graph) -> dict[str, pd.DataFrame]:
        """The responses of each layer's strongest filters, and the spectrum if the graph is small enough."""
        spectrum = first_spectrum(self.shift.operator(graph), graph)
        if len(spectrum):
            span = (spectrum.min(), spectrum.max())
        else:
            span = self.shift.eigenvalue_range(self._norms(graph)[0].item())
        eigenvalues = torch.linspace(*span, CURVE_POINTS, device=graph.x.device)
        curves = []
        for layer, bank in enumerate(self.banks, 1):
            curves.extend(_strongest_responses(bank, layer, eigenvalues))
        return {"response": pd.concat(curves), "spectrum": pd.DataFrame({"eigenvalue": spectrum})}

    def _norms(self, graph: Graph) -> Tensor:
        return spectral_norms(self.shift.operator(graph), graph)


def _strongest_responses(bank: FilterBank, layer: int, eigenvalues: Tensor) -> list[pd.DataFrame]:
    strength = bank.weights.flatten(1).norm(dim=0)
    strongest = strength.argsort(descending=True)[:CURVES_PER_LAYER]
    responses = bank.response(eigenvalues).flatten(1)[:, strongest].cpu().numpy()
    points = eigenvalues.cpu().numpy()
    return [
        pd.DataFrame({"layer": layer, "filter": number, "eigenvalue": points, "response": response})
        for number, response in enumerate(responses.T)
    ]
