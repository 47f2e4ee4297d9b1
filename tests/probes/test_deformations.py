import pytest
import torch
from helpers import graph

from gnnrun.models.encoders.convolution.filter import Filter
from gnnrun.probes.deformations import dilate, perturb, rewire


def path(num_nodes):
    return graph([0] * num_nodes, [(node, node + 1) for node in range(num_nodes - 1)])


def test_dilation_has_the_slope_that_theory_gives():
    """On a ring a constant has eigenvalue λ = 2, so the output moves by ε·λh′(λ)/h(λ)."""
    ring = graph([1] * 9, [(node, (node + 1) % 9) for node in range(9)])
    model = Filter(in_channels=1, out_channels=1, hidden=1, taps=3, scaled=False).eval()
    model.banks[0].weights.data = torch.tensor([1.0, 2.0, 3.0]).view(3, 1, 1)
    before = model(ring).layers[0]
    after = model(dilate(ring, 1e-3)).layers[0]
    slope = ((after - before).norm() / before.norm()).item() / 1e-3
    assert slope == pytest.approx((2 * 2 + 2 * 3 * 4) / (1 + 4 + 12), rel=2e-3)


def test_a_perturbation_scales_each_message_by_the_errors_of_its_ends():
    perturbed = perturb(path(500), 0.1)
    errors = (perturbed.loop_scale - 1) / 2
    source, target = perturbed.edge_index
    assert errors.abs().max().item() == pytest.approx(0.1)
    torch.testing.assert_close(perturbed.message_scale, 1 + errors[source] + errors[target])


def test_rewiring_moves_its_share_of_the_edges_together_with_their_mirrors():
    original = path(500)
    moved = rewire(original, 0.2).edge_index
    assert (moved != original.edge_index).any(0).float().mean().item() == pytest.approx(0.2, abs=0.05)
    assert torch.equal(moved[:, :499], moved[:, 499:].flip(0))
