"""A bank of graph filters: polynomials in a shift operator.

Gama et al. 2019, "Convolutional Neural Network Architectures for Signals Supported on Graphs".
"""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.shift import Shift
from gnnrun.models.sparse import NodeFeatures, SparseMatrix, linear_map


class FilterBank(nn.Module):
    """X' = Σ_k S^k X W_k + b, for k from 0 to `taps` − 1.

    There is one filter for each pair of an input and an output channel. On an undirected graph it multiplies the
    eigenvector of S with eigenvalue λ by h(λ) = Σ_k w_k λ^k, its frequency response.
    """

    def __init__(self, in_channels: int, out_channels: int, taps: int, shift: Shift) -> None:
        super().__init__()
        self.taps = taps
        self.shift = shift
        bound = (taps * in_channels) ** -0.5
        self.weights = nn.Parameter(torch.empty(taps, in_channels, out_channels).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]. S is applied on the narrower side of the weights."""
        operator = self.shift.operator(graph)
        _, in_channels, out_channels = self.weights.shape
        if isinstance(x, Tensor) and in_channels <= out_channels:
            return self._shift_inputs(x, operator)
        return self._shift_outputs(x, operator)

    def response(self, eigenvalues: Tensor) -> Tensor:
        """h(λ): [num_eigenvalues] -> [num_eigenvalues, in_channels, out_channels]."""
        orders = torch.arange(self.taps, device=eigenvalues.device)
        return torch.tensordot(eigenvalues[:, None] ** orders, self.weights, 1)

    def log_slope(self, eigenvalues: Tensor) -> Tensor:
        """λ h′(λ) = Σ_k k w_k λ^k, in the shape of `response`."""
        orders = torch.arange(self.taps, device=eigenvalues.device)
        return torch.tensordot(eigenvalues[:, None] ** orders * orders, self.weights, 1)

    def _shift_inputs(self, x: Tensor, operator: SparseMatrix) -> Tensor:
        """(X ‖ S X ‖ S² X ‖ ...) times all the weights at once."""
        shifted = [x]
        for _ in range(self.taps - 1):
            shifted.append(operator @ shifted[-1])
        return linear_map(torch.cat(shifted, 1), self.weights.flatten(0, 1).T, self.bias)

    def _shift_outputs(self, x: NodeFeatures, operator: SparseMatrix) -> Tensor:
        """Horner's rule: X W₀ + S (X W₁ + S (X W₂ + ...))."""
        *lower_taps, last_tap = self.weights.mT
        out = linear_map(x, last_tap)
        for weight in reversed(lower_taps):
            out = (operator @ out).add_(linear_map(x, weight))
        return out.add_(self.bias)
