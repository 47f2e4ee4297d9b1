"""The parts of the tuned classic GNNs, against those models written out with PyG's layers."""

import pytest
import torch
import torch.nn.functional as F
from helpers import batch_of, graph, random_graph
from torch_geometric.nn import GCNConv

from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.readout.pooling import pool
from gnnrun.models.speedups import chunks

SIZES = {"in_channels": 5, "out_channels": 3, "hidden": 8, "layers": 3}
TUNED = {"skip": "learned", "feature_norm": "layer", "input_dropout": 0.0}
PLUS = {"skip": "residual", "feature_norm": "batch", "input_map": "linear", "dropout_at": "after", "feed_forward": True}
WIRINGS = {
    "tuned": TUNED,
    "plus": PLUS,
    "head": {"linear_head": True},
    "feed-forward alone": {"feed_forward": True, "feed_forward_norm": "layer"},
}
every_wiring = pytest.mark.parametrize("wiring", WIRINGS.values(), ids=WIRINGS)


def gcn_conv(layer, x, g):
    conv = GCNConv(layer.linear.in_features, layer.linear.out_features)
    weights = {"lin.weight": layer.linear.weight, "bias": layer.bias}
    return torch.func.functional_call(conv, weights, (x, g.edge_index, g.edge_weight))


def linear(module, x):
    return x @ module.weight.T + module.bias


def batch_norm(norm, x):
    return (x - x.mean(0)) / (x.var(0, correction=0) + 1e-5).sqrt() * norm.weight + norm.bias


def assert_same_in_training(encoder, by_hand):
    """Both draw their dropout masks from the same seed, so each mask must also be in the same place."""
    for parameter in encoder.parameters():
        torch.nn.init.normal_(parameter, std=0.5)  # So that no norm is the identity, and no bias is zero.
    encoder.double()
    g = random_graph(0)
    g = g.with_features(g.x.double())

    def output_and_gradients(forward):
        torch.manual_seed(0)
        output = forward(g)
        return output, torch.autograd.grad(output.square().sum(), list(encoder.parameters()))

    ours = output_and_gradients(lambda g: encoder(g).output)
    torch.testing.assert_close(ours, output_and_gradients(by_hand), rtol=1e-4, atol=1e-4)


def without_drawing(function, *arguments):
    """Making a PyG layer draws its weights, which would change the masks that follow."""
    with torch.random.fork_rng():
        return function(*arguments)


@pytest.mark.parametrize("input_map", ["auto", "linear"])
def test_a_tuned_gcn_adds_a_linear_map_before_the_norm_and_spares_the_input(input_map):
    encoder = GCN(**SIZES, **TUNED, dropout=0.3, input_map=input_map)
    dropout = Dropout(0.3)

    def by_hand(g):
        x = g.x
        if input_map == "linear":
            x = dropout(linear(encoder.input_projection, x))
        for block in encoder.blocks:
            x = without_drawing(gcn_conv, block.layer, x, g) + linear(block.learned_skip, x)
            x = dropout(F.layer_norm(x, [8], block.norm.weight, block.norm.bias).relu())
        return linear(encoder.output_projection, x)

    assert_same_in_training(encoder, by_hand)


def test_a_gnn_plus_layer_drops_out_before_its_skip_and_ends_in_a_feed_forward_block():
    encoder = GCN(**SIZES, **PLUS, dropout=0.3)
    dropout = Dropout(0.3)

    def by_hand(g):
        x = linear(encoder.input_projection, g.x)
        for block in encoder.blocks:
            x = x + dropout(batch_norm(block.norm, without_drawing(gcn_conv, block.layer, x, g)).relu())
            mlp = block.feed_forward
            x = batch_norm(mlp.first_norm, x)
            inner = dropout(linear(mlp.widen, x).relu())
            assert inner.shape[1] == 16
            x = batch_norm(mlp.last_norm, x + dropout(linear(mlp.narrow, inner)))
        return linear(encoder.output_projection, x)

    assert_same_in_training(encoder, by_hand)


@pytest.mark.parametrize("dropout_at", ["before", "after"])
@pytest.mark.parametrize("linear_head", [False, True])
def test_the_features_have_a_rate_of_their_own_and_a_head_follows_a_full_layer(linear_head, dropout_at):
    encoder = GCN(**SIZES, dropout=0.3, input_dropout=0.6, linear_head=linear_head, dropout_at=dropout_at)

    def by_hand(g):
        x = Dropout(0.6)(g.x)
        for block in encoder.blocks:
            x = without_drawing(gcn_conv, block.layer, x, g)
            if linear_head or block is not encoder.blocks[-1]:
                x = Dropout(0.3)(x.relu())
        return linear(encoder.output_projection, x) if linear_head else x

    assert_same_in_training(encoder, by_hand)


def test_a_learned_skip_reads_sparse_features():
    g = random_graph(0, features=200)
    g = g.with_features(g.x * (g.x > 1.8))
    encoder = GCN(in_channels=200, out_channels=3, layers=1, skip="learned")
    (block,) = encoder.blocks
    expected = (gcn_conv(block.layer, g.x, g) + linear(block.learned_skip, g.x)).relu()
    torch.testing.assert_close(encoder(g).layers[0], expected)


@every_wiring
def test_a_sampled_neighbourhood_gives_its_seed_the_output_of_the_whole_graph(wiring):
    path = graph(torch.randn(9, 5).tolist(), [(node, node + 1) for node in range(8)])
    encoder = SAGE(**SIZES, **wiring).eval()
    output, embeddings = encoder(NeighbourSampler(path, 99).sample(torch.tensor([4]), encoder.capabilities.reach))
    assert [len(embedding) for embedding in embeddings] == [5, 3, 1]
    torch.testing.assert_close(output[0], encoder(path).output[4])


@every_wiring
def test_evaluation_in_chunks_is_exact(wiring, monkeypatch):
    encoder = GAT(**SIZES, **wiring).eval()
    g = random_graph(0, nodes=40)
    whole = encoder(g).output
    calls = []
    encoder.blocks[0].layer.register_forward_hook(lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(chunks, "FLOATS_PER_CHUNK", 1000)
    with torch.no_grad():
        torch.testing.assert_close(encoder(g).output, whole)
    assert len(calls) > 1


@every_wiring
def test_averaging_before_the_head_gives_the_mean_of_the_output(wiring):
    encoder = GCN(**SIZES, **wiring).eval()
    batch = batch_of(random_graph(0), sizes=[12], members=[0, 0])
    batch = batch.with_features(torch.randn(24, 5))
    torch.testing.assert_close(encoder.mean_output(batch), pool(encoder(batch).output, batch, "mean"))
