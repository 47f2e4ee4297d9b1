"""Graph filters, against their spectral form and ordinary convolution."""

import numpy as np
import pytest
import torch
from helpers import graph

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.convolution.filter import Filter


def linear_filter(taps, **options):
    model = Filter(in_channels=1, out_channels=1, hidden=1, taps=len(taps), **options).eval()
    model.banks[0].weights.data = torch.tensor(taps).view(-1, 1, 1)
    return lambda g: model(g).layers[0].flatten()


@pytest.mark.parametrize("shift", ["adjacency", "laplacian"])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_filter_equals_its_spectral_form(shift, scaled):
    matrix = torch.randn(8, 8).triu(1) * (torch.rand(8, 8) < 0.5)
    matrix = matrix + matrix.T
    g = Graph(torch.randn(8, 1), matrix.nonzero().T, matrix[matrix != 0])
    values, vectors = torch.linalg.eigh(matrix if shift == "adjacency" else matrix.abs().sum(1).diag() - matrix)
    values = values / values.abs().max() if scaled else values
    expected = vectors @ ((0.5 - values + 0.25 * values**2) * (vectors.T @ g.x.flatten()))
    torch.testing.assert_close(
        linear_filter([0.5, -1.0, 0.25], shift=shift, scaled=scaled)(g), expected, atol=1e-4, rtol=1e-4
    )


def test_a_filter_on_a_directed_cycle_is_a_convolution():
    x = np.random.default_rng(0).standard_normal(10)
    taps = [0.5, -1.0, 2.0]
    g = graph(x.tolist(), [(node, (node + 1) % 10) for node in range(10)], both_ways=False)
    assert linear_filter(taps)(g).tolist() == pytest.approx(np.convolve(np.tile(x, 2), taps)[10:20], abs=1e-5)


def test_the_lipschitz_penalty_is_the_largest_log_slope():
    model = Filter(in_channels=1, out_channels=1, hidden=1, taps=3, lipschitz=0.5)
    model.banks[0].weights.data = torch.tensor([9.0, -1.0, 2.0]).view(3, 1, 1)
    assert model.penalty().item() == pytest.approx(0.5 * 5)  # |−λ + 4λ²| at λ = −1
