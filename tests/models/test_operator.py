import numpy as np
import pytest
import torch
from helpers import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data.records import Links
from gnnrun.graphs.batching.samples import Packed
from gnnrun.graphs.preprocessors.network import graph_of
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.layers.aggregation import Aggregate, Neighbourhood
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.operator import propagation
from gnnrun.models.readout.pooling import pool
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.probes.mad import mad

PATH = [(0, 1), (1, 2)]


def spread(g, self_loops=True, normalization="symmetric"):
    return (propagation(g, self_loops, normalization) @ g.x).flatten().tolist()


def test_one_gcn_step_on_a_path_and_ten_more():
    g = graph([[1, 0], [0, 1], [1, 1]], PATH)
    assert spread(g) == pytest.approx([0.5, 0.4082, 0.8165, 0.7416, 0.5, 0.9082], abs=1e-4)
    rows = g.x
    for _ in range(11):
        rows = propagation(g, True, "symmetric") @ rows
    assert mad(rows).value < 1e-3


@pytest.mark.parametrize(
    ("self_loops", "normalization", "expected"),
    [
        (True, "none", [2, 3, 3]),
        (False, "none", [2, 1, 2]),
        (True, "mean", [1, 1, 1.5]),
        (False, "mean", [2, 0.5, 2]),
        (True, "symmetric", [2 / 6**0.5, 2 / 3 + 1 / 6**0.5, 2 / 6**0.5 + 0.5]),
        (False, "symmetric", [2**0.5, 0.5**0.5, 2**0.5]),
    ],
)
def test_loops_and_normalisation_switch_independently(self_loops, normalization, expected):
    assert spread(graph([0, 2, 1], PATH), self_loops, normalization) == pytest.approx(expected)


def test_a_loop_that_exists_is_not_added_again():
    assert spread(graph([1, 3], [(0, 0), (0, 1)])) == pytest.approx([2, 2])


def test_an_isolated_node_is_never_nan():
    g = graph([1, 2, 3], [(0, 1)])
    assert (spread(g)[2], spread(g, self_loops=False)[2]) == (3, 0)


def test_messages_follow_the_direction():
    assert spread(graph([1, 3], [(0, 1)], both_ways=False)) == pytest.approx([1, 2.2071], abs=1e-4)
    assert spread(graph([1, 99], [(0, 1)], both_ways=False))[0] == 1


def test_scales_apply_after_normalisation():
    g = graph([1, 3], [(0, 1)])
    assert spread(g.with_edges(message_scale=torch.full((2,), 0.5))) == pytest.approx([1.25, 1.75])


@given(st.integers(0, 999))
def test_the_sparse_product_and_its_gradients_equal_the_dense_ones(seed):
    g = random_graph(seed, weighted=True)
    values, x = g.edge_weight.requires_grad_(), g.x.requires_grad_()
    matrix = SparseMatrix(Pattern(*g.edge_index, (12, 12)), values)
    ours, theirs = matrix @ x, matrix.to_dense() @ x
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), (values, x)) for out in (ours, theirs)), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean(rate):
    dropped = Dropout(rate)(torch.ones(50_000, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.03)


@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from(["none", "mean", "symmetric"]))
def test_the_backward_pass_is_the_transpose_however_the_graph_was_made(seed, directed, self_loops, normalization):
    g = random_graph(seed, weighted=True)
    whole = graph_of(g.x, Links(g.edge_index.numpy(), directed, g.edge_weight.numpy()))
    batch = Packed(whole, np.array([12])).batch(np.array([0, 0]))
    lopsided = whole.with_edges(message_scale=torch.linspace(0, 1, whole.num_edges))
    for version in (whole, batch, lopsided, whole.keep_edges(torch.arange(whole.num_edges // 2))):
        operator, x = propagation(version, self_loops, normalization), version.x.clone().requires_grad_()
        (gradient,) = torch.autograd.grad(operator @ x, x, version.x)
        torch.testing.assert_close(gradient, operator.to_dense().T @ version.x, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("model", [GCN, SAGE, GIN])
@pytest.mark.parametrize("rate", [0.3, 0.5])
def test_dropout_folded_into_relu_gives_the_same_output_and_gradients(model, rate):
    encoder, g = model(in_channels=5, out_channels=3, layers=4, dropout=rate), random_graph(0)
    results = []
    for in_place in (True, False):
        encoder.activation.inplace = in_place
        torch.manual_seed(0)
        output = encoder(g).output
        results.append([output, *torch.autograd.grad(output.square().sum(), list(encoder.parameters()))])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("skip", ["none", "residual", "concat"])
def test_averaging_before_the_head_gives_the_mean_of_the_output(skip):
    encoder = GIN(in_channels=5, out_channels=3, skip=skip, feature_norm="batch").eval()
    batch = Packed(random_graph(0), np.array([12])).batch(np.array([0, 0]))
    batch = batch.with_features(torch.randn(24, 5))
    torch.testing.assert_close(encoder.mean_output(batch), pool(encoder(batch).output, batch, "mean"))


@pytest.mark.parametrize(("edges", "expected"), [(PATH, [-2, -1, -2]), ([(0, 1)], [-2, -1, 0]), ([], [0, 0, 0])])
def test_the_max_of_negative_rows_is_zero_only_without_neighbours(edges, expected):
    g = graph([-1, -2, -3], edges)
    largest = Aggregate(Neighbourhood("max", False, None), 1)(g.x.requires_grad_(), g)
    assert largest.flatten().tolist() == expected
    assert torch.autograd.grad(largest.sum(), g.x)[0].sum() == np.count_nonzero(expected)
