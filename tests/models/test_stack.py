"""The stack computes what its formula says, with and without its speed-ups."""

import pytest
import torch
from helpers import batch_of, graph, random_graph
from torch import nn
from torch_geometric.nn import GraphConv

from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.block import Block
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.mpnn import MPNN
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.readout.pooling import pool
from gnnrun.models.speedups import chunks
from gnnrun.models.stack import Stack


class Double(nn.Module):
    def forward(self, x, graph):
        return 2 * x


@pytest.mark.parametrize(("skip", "expected"), [("none", [0, 6]), ("residual", [-1, 9]), ("initial", [10, 26])])
def test_a_block_adds_its_skip_after_the_activation(skip, expected):
    g = graph([-1, 3], [])
    initial = torch.tensor([[10.0], [20.0]])
    block = Block(Double(), activation=torch.relu, skip=skip)
    assert block(g.x, initial, g, g, lambda layer, x, graph: layer(x, graph)).flatten().tolist() == expected


@pytest.mark.parametrize(
    ("skip", "expected"),
    [
        ("none", [(5, 8, False), (8, 8, False), (8, 3, True)]),
        ("concat", [(5, 8, False), (8, 8, False), (8, 8, False)]),
        ("residual", [(8, 8, False), (8, 8, False), (8, 8, False)]),
    ],
)
def test_each_layer_is_told_its_widths_and_whether_it_gives_the_output(skip, expected):
    told = []

    def make_layer(*arguments):
        told.append(arguments)
        return Double()

    Stack(make_layer, in_channels=5, out_channels=3, layers=3, hidden=8, skip=skip)
    assert told == expected


class PyGLayer(nn.Module):
    def __init__(self, in_channels, out_channels, is_output):
        super().__init__()
        self.conv = GraphConv(in_channels, out_channels)

    def forward(self, x, graph):
        return self.conv(x.to_dense(), graph.edge_index)


def test_a_pyg_convolution_can_be_stacked_even_on_sparse_features():
    g = random_graph(0, features=200)
    g = g.with_features(g.x * (g.x > 1.8))
    encoder = Stack(PyGLayer, in_channels=200, out_channels=3)
    first, second = (block.layer.conv for block in encoder.blocks)
    expected = second(first(g.x, g.edge_index).relu(), g.edge_index)
    torch.testing.assert_close(encoder(g).output, expected)


@pytest.mark.parametrize("model", [GCN, SAGE, GIN])
@pytest.mark.parametrize("rate", [0.3, 0.5])
def test_fused_dropout_gives_the_same_output_and_gradients(model, rate):
    options = {"in_channels": 5, "out_channels": 3, "layers": 4, "dropout": rate}
    fused = model(**options)
    layers = iter(block.layer for block in fused.blocks)
    unfused = Stack(lambda *widths: next(layers), **options)
    assert fused.blocks[1].dropout is None
    assert unfused.blocks[1].dropout is not None

    def output_and_gradients(encoder):
        torch.manual_seed(0)
        output = encoder(random_graph(0)).output
        return output, torch.autograd.grad(output.square().sum(), list(encoder.parameters()))

    torch.testing.assert_close(output_and_gradients(fused), output_and_gradients(unfused))


@pytest.mark.parametrize("skip", ["none", "residual", "initial", "concat"])
def test_hop_trimming_drops_a_hop_with_each_layer_and_leaves_the_seed_as_it_was(skip):
    path = graph(torch.randn(9, 5).tolist(), [(node, node + 1) for node in range(8)])
    encoder = GCN(in_channels=5, out_channels=3, layers=3, skip=skip)
    output, embeddings = encoder(NeighbourSampler(path, 99).sample(torch.tensor([4]), 3))
    assert [len(embedding) for embedding in embeddings] == [5, 3, 1]
    torch.testing.assert_close(output[0], encoder(path).output[4])


@pytest.mark.parametrize(
    ("model", "options", "is_divided"),
    [
        (GAT, {}, True),
        (MPNN, {}, True),
        (SAGE, {"aggregation": "max"}, True),
        (MPNN, {"normalization": "symmetric"}, False),
    ],
)
def test_evaluation_in_chunks_is_exact(model, options, is_divided, monkeypatch):
    encoder = model(in_channels=5, out_channels=3, **options).eval()
    g = random_graph(0, nodes=40)
    whole = encoder(g).output
    calls = []
    encoder.blocks[0].layer.register_forward_hook(lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(chunks, "FLOATS_PER_CHUNK", 3000)
    with torch.no_grad():
        torch.testing.assert_close(encoder(g).output, whole)
    assert (len(calls) > 1) == is_divided


@pytest.mark.parametrize("skip", ["none", "residual", "concat"])
def test_averaging_before_the_output_projection_gives_the_mean_of_the_output(skip):
    encoder = GIN(in_channels=5, out_channels=3, skip=skip, feature_norm="batch").eval()
    batch = batch_of(random_graph(0), sizes=[12], members=[0, 0])
    batch = batch.with_features(torch.randn(24, 5))
    torch.testing.assert_close(encoder.mean_output(batch), pool(encoder(batch).output, batch, "mean"))
