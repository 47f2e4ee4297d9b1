import pytest
import torch
from helpers import graph, random_graph
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.models.dropout import Dropout
from gnnrun.models.operator import propagation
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
