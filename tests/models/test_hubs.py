"""Models on graphs where one node has very many neighbours."""

import numpy as np
import pytest
import torch
from helpers import graph
from torch import nn
from torch.nn.utils.rnn import pack_sequence

from gnnrun.models.encoders.convolution.graph_unet import GraphUNet
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.layers import janossy


def star(nodes):
    return graph(np.random.default_rng(0).normal(size=(nodes, 4)), [(0, node) for node in range(1, nodes)])


def test_blocks_give_the_states_and_gradients_of_a_packed_sequence(monkeypatch):
    monkeypatch.setattr(janossy, "MOST_STEPS", 4)
    lstm = nn.LSTM(3, 3)
    packed = pack_sequence([torch.randn(length, 3) for length in (13, 5, 5, 2, 1)])
    inputs = [packed.data.requires_grad_(), *lstm.parameters()]
    found = janossy.last_states(lstm, packed.data, packed.batch_sizes)
    _, (hidden, _) = lstm(packed)
    expected = hidden[0]
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(last.square().sum(), inputs) for last in (found, expected)))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no fused LSTM here")
@pytest.mark.parametrize("training", [True, False])
def test_janossy_keeps_no_more_for_the_backward_pass_than_it_says(training):
    hub = star(5000)
    encoder = SAGE(in_channels=4, out_channels=16, hidden=16, aggregation="janossy").train(training)
    kept = []

    def keep(tensor):
        kept.append(tensor.untyped_storage())
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        encoder(hub)
    stated = encoder.capabilities
    floats = hub.num_edges * stated.floats_per_edge + hub.num_nodes * (4 * 16 + stated.floats_per_node)
    assert len(kept) < 200
    assert sum({storage.data_ptr(): storage.nbytes() for storage in kept}.values()) < 4 * 2 * floats


def test_the_u_net_joins_the_same_nodes_by_a_dense_product(monkeypatch):
    encoder = GraphUNet(in_channels=4, out_channels=2).eval()
    hub = star(60)
    expected = encoder(hub).output
    monkeypatch.setattr("gnnrun.models.layers.two_hops.DENSE_ABOVE_EDGES", 0)
    torch.testing.assert_close(encoder(hub).output, expected)


def test_a_u_net_whose_coarser_levels_cannot_fit_is_refused(gnnrun, monkeypatch):
    monkeypatch.setattr("gnnrun.system.memory.room_in_cgroups", lambda: 10**9)
    hub = star(20_000)
    np.savez("hub.npz", x=hub.x, y=np.arange(20_000) % 2, edge_index=hub.edge_index)
    assert "two hops apart" in gnnrun("dataset=npz dataset.path=hub.npz model=graph_unet", status=2).err
