"""Graph filters: polynomials in a shift operator."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoding
from gnnrun.models.layers.filter_bank import MOST_SPECTRUM_NODES, FilterBank, Shift, blocks, spectral_norms
from gnnrun.models.stack import Stack
from gnnrun.options import NonNegative, Normalization


class FilterGNN(Stack):
    """Filter banks, each followed by the activation, then a linear readout at each node.

    `lipschitz` weighs a penalty on the largest norm of λ·h′(λ) over the range of the spectrum, summed over layers.
    """

    def __init__(
        self,
        *,
        taps: Annotated[int, Field(ge=1, le=100)] = 3,
        shift: Literal["adjacency", "laplacian"] = "adjacency",
        scaled: bool = True,
        lipschitz: NonNegative = 0.0,
        self_loops: bool = False,
        normalization: Normalization = "none",
        **stack: Any,
    ) -> None:
        operator = Shift(shift == "laplacian", self_loops, normalization, scaled)
        super().__init__(lambda inputs, outputs, last: FilterBank(inputs, outputs, taps, operator), True, **stack)
        self.shift, self.lipschitz, self.radius = operator, lipschitz, 1.0
        self.reach = None if scaled or self.reach is None else self.reach * (taps - 1)
        self.floats_per_node = taps * self.typical_width
        if taps == 1:
            self.idle |= dict.fromkeys(
                ("model.shift", "model.scaled", "model.lipschitz", "self_loops", "normalization", "drop_edge"),
                "one tap never shifts",
            )
        elif operator.laplacian and normalization == "none":
            self.idle["self_loops"] = "a self-loop cancels in D − A"

    def forward(self, graph: Graph) -> Encoding:
        if self.training and self.lipschitz and not self.shift.scaled:
            self.radius = graph.from_edges(
                ("radius", self.shift), lambda: spectral_norms(self.shift.operator(graph), graph).max().item()
            )
        return super().forward(graph)

    def penalty(self) -> Tensor | None:
        if not self.lipschitz:
            return None
        grid = self.radius * torch.linspace(0 if self.shift.laplacian else -1, 1, 21, device=self.banks[0].bias.device)
        return (
            self.lipschitz
            * torch.stack([bank.response(grid, log_slope=True).norm(dim=(1, 2)).max() for bank in self.banks]).sum()
        )

    @property
    def banks(self) -> list[FilterBank]:
        return [layer for layer in self.layers if isinstance(layer, FilterBank)]

    def tables(self, graph: Graph) -> dict[str, pd.DataFrame]:
        """The strongest filters of each layer, and the spectrum (its real parts) if the graph is small enough."""
        operator = self.shift.operator(graph)
        matrix = blocks(operator, graph)[0]
        if matrix.shape[0] > MOST_SPECTRUM_NODES:
            radius = spectral_norms(operator, graph)[0].item()
            spectrum, span = np.empty(0), (0 if self.shift.laplacian else -radius, radius)
        else:
            spectrum = (np.linalg.eigvals if (matrix != matrix.T).nnz else np.linalg.eigvalsh)(matrix.toarray()).real
            span = spectrum.min(), spectrum.max()
        grid, curves = torch.linspace(*span, 101, device=graph.x.device), []
        for layer, bank in enumerate(self.banks, 1):
            strongest = bank.weights.flatten(1).norm(dim=0).argsort(descending=True)[:8]
            for number, response in enumerate(bank.response(grid).flatten(1)[:, strongest].T):
                curves.append(
                    pd.DataFrame(
                        {
                            "layer": layer,
                            "filter": number,
                            "eigenvalue": grid.cpu().numpy(),
                            "response": response.cpu().numpy(),
                        }
                    )
                )
        return {"response": pd.concat(curves), "spectrum": pd.DataFrame({"eigenvalue": np.sort(spectrum)})}
