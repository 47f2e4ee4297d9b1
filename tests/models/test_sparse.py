"""Sparse matrices and sparse features act like dense ones."""

import pytest
import torch
from helpers import random_graph
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data.graph import Graph
from gnnrun.models.features import node_features, scale_features
from gnnrun.models.sparse import Pattern, SparseMatrix


@given(st.integers(0, 999))
def test_the_sparse_product_and_its_gradients_equal_the_dense_ones(seed):
    g = random_graph(seed, weighted=True)
    values = g.edge_weight.requires_grad_()
    x = g.x.requires_grad_()
    matrix = SparseMatrix(Pattern(*g.edge_index, (12, 12)), values)
    ours = matrix @ x
    theirs = matrix.to_dense() @ x
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.square().sum(), (values, x)) for out in (ours, theirs)), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize(("width", "is_sparse"), [(3, False), (200, True)])
def test_scaling_features_multiplies_their_rows_and_columns(width, is_sparse):
    x = torch.zeros(2, width)
    x[0, 0] = 1
    x[1, 2] = 5
    g = Graph(x, torch.empty(2, 0, dtype=torch.long))
    scaled = scale_features(g, rows=torch.tensor([2.0, 3.0]), columns=torch.arange(1.0, width + 1))
    assert isinstance(node_features(scaled), SparseMatrix) == is_sparse
    assert scaled.x[:, :3].tolist() == [[2, 0, 0], [0, 0, 45]]
    assert torch.equal(node_features(scaled).to_dense(), scaled.x)
