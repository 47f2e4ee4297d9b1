"""The propagation operator, against values worked out by hand."""

import pytest
import torch
from helpers import batch_of, graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data.records import Links
from gnnrun.graphs.edges import graph_of
from gnnrun.models.operator import propagation
from gnnrun.probes.mad import mad

PATH = [(0, 1), (1, 2)]


def spread(g, self_loops=True, normalization="symmetric"):
    return (propagation(g, self_loops, normalization) @ g.x).flatten().tolist()


def test_one_gcn_step_on_a_path_and_ten_more():
    g = graph([[1, 0], [0, 1], [1, 1]], PATH)
    assert spread(g) == pytest.approx([0.5, 0.4082, 0.8165, 0.7416, 0.5, 0.9082], abs=1e-4)
    x = g.x
    for _ in range(11):
        x = propagation(g, True, "symmetric") @ x
    assert mad(x).value < 1e-3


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


@given(st.integers(0, 999), st.booleans(), st.booleans(), st.sampled_from(["none", "mean", "symmetric"]))
def test_the_backward_pass_is_the_transpose_however_the_graph_was_made(seed, directed, self_loops, normalization):
    g = random_graph(seed, weighted=True)
    whole = graph_of(g.x, Links(g.edge_index.numpy(), directed, g.edge_weight.numpy()))
    batch = batch_of(whole, sizes=[12], members=[0, 0])
    lopsided = whole.with_edges(message_scale=torch.linspace(0, 1, whole.num_edges))
    for version in (whole, batch, lopsided, whole.keep_edges(torch.arange(whole.num_edges // 2))):
        operator = propagation(version, self_loops, normalization)
        x = version.x.clone().requires_grad_()
        (gradient,) = torch.autograd.grad(operator @ x, x, version.x)
        torch.testing.assert_close(gradient, operator.to_dense().T @ version.x, atol=1e-4, rtol=1e-4)
