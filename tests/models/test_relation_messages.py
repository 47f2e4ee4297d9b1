"""R-GCN equals PyG's layer, whichever way its messages are made."""

from unittest import mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.nn import RGCNConv

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.typed.rgcn import RGCNLayer
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.models.speedups import relation_messages

OUT_CHANNELS = 3


def as_sparse(x):
    row, column = x.nonzero().T
    return SparseMatrix(Pattern(row, column, tuple(x.shape)), x[row, column])


def pyg_output(layer, x, graph):
    """With our weights, so that the gradients reach them."""
    bases = None if layer.mix is None else layer.mix.shape[1]
    conv = RGCNConv(x.shape[1], OUT_CHANNELS, graph.num_relations, bases)
    weights = {"weight": layer.weights.transpose(0, 1).contiguous(), "root": layer.own.weight.T, "bias": layer.own.bias}
    if bases:
        weights["comp"] = layer.mix
    return torch.func.functional_call(conv, weights, (x, graph.edge_index, graph.edge_type))


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("bases", [None, 1, 3])
@settings(max_examples=20)
@given(
    num_nodes=st.integers(1, 12),
    num_edges=st.integers(0, 50),
    relations=st.integers(1, 7),
    width=st.sampled_from([1, 4, 30]),
    most_waste=st.sampled_from([0, 4]),
    seed=st.integers(0, 99),
)
def test_outputs_and_gradients_equal_pyg(is_sparse, bases, num_nodes, num_edges, relations, width, most_waste, seed):
    torch.manual_seed(seed)
    graph = Graph(
        x=torch.empty(num_nodes, 0),
        edge_index=torch.randint(num_nodes, (2, num_edges)),
        edge_weight=torch.ones(num_edges, dtype=torch.float64),
        edge_type=torch.randint(relations, (num_edges,)),
        num_relations=relations,
    )
    layer = RGCNLayer(width, OUT_CHANNELS, relations, bases).double()
    direction = torch.randn(num_nodes, OUT_CHANNELS, dtype=torch.float64)

    for _ in range(2):  # What is kept with the edges must serve other features too.
        values = torch.randn(num_nodes, width, dtype=torch.float64, requires_grad=True)
        x = values * (torch.rand(num_nodes, width) < 0.5)
        with mock.patch.object(relation_messages, "MOST_WASTE", most_waste):
            ours = layer(as_sparse(x) if is_sparse else x, graph)
        theirs = pyg_output(layer, x, graph)

        inputs = [values, *layer.parameters()]
        torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(
            torch.autograd.grad(ours, inputs, direction, retain_graph=True),
            torch.autograd.grad(theirs, inputs, direction),
        )


def test_memory_follows_the_edges_and_not_nodes_times_relations():
    num_nodes = 100_000
    graph = Graph(
        x=torch.empty(num_nodes, 0),
        edge_index=torch.randint(num_nodes, (2, 1000)),
        edge_type=torch.randint(50, (1000,)),
        num_relations=50,
    )
    assert relation_messages.messages_of(graph).num_rows < 3 * graph.num_edges
