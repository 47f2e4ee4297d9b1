"""Giving dropped edges the weight 0 is the same as removing them."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.convolution.gcnii import GCNII
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.layers.drop_edge import DropEdge, drop_edges
from gnnrun.models.operator import propagation

ENCODERS = [
    (GCN, {}),
    (GCN, {"self_loops": False, "normalization": "mean"}),
    (SAGE, {}),
    (SAGE, {"aggregation": "max"}),
    (GIN, {}),
    (APPNP, {}),
    (GCNII, {}),
]


@st.composite
def graphs(draw):
    """With repeated edges and isolated nodes, and perhaps with loops, weights and mirrors."""
    torch.manual_seed(draw(st.integers(0, 99)))
    num_nodes = draw(st.integers(1, 10))
    edges = torch.randint(num_nodes, (2, draw(st.integers(0, 25))))
    if draw(st.booleans()):
        edges = edges[:, edges[0] != edges[1]]
    weight = torch.rand(edges.shape[1]).double()
    undirected = draw(st.booleans())
    if undirected:
        edges, weight = torch.cat([edges, edges.flip(0)], 1), weight.repeat(2)
    x = torch.randn(num_nodes, 3).double()
    return Graph(x, edges, weight if draw(st.booleans()) else None, undirected=undirected)


@pytest.mark.parametrize(("model", "options"), ENCODERS)
@settings(max_examples=15)
@given(graphs())
def test_training_sees_the_graph_without_the_dropped_edges(model, options, graph):
    encoder = model(in_channels=3, out_channels=2, layers=2, hidden=4, dropout=0.0, drop_edge=0.4, **options).double()

    def output_and_gradients(graph):
        output = encoder(graph).output
        return output, torch.autograd.grad(output.sin().sum(), list(encoder.parameters()))

    for seed in range(2):
        encoder.train()
        torch.manual_seed(seed)
        found = output_and_gradients(graph)
        encoder.eval()
        torch.manual_seed(seed)
        left = drop_edges(graph, 0.4)
        torch.testing.assert_close(found, output_and_gradients(Graph(left.x, left.edge_index, left.edge_weight)))


def test_a_narrow_model_sorts_its_edges_once_and_a_wide_one_sums_fewer():
    path = Graph(torch.ones(100, 1), torch.tensor([range(99), range(1, 100)]))
    narrow = DropEdge(0.5, summed_channels=32)
    first, second = (propagation(narrow(path), True, "symmetric") for _ in range(2))
    assert first.pattern is second.pattern
    assert not first.values.equal(second.values)
    assert DropEdge(0.5, summed_channels=2048)(path).num_edges < 80
