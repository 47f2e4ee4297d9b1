"""Dot products of pairs of rows, against plain indexing."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.models import row_dots
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups.pair_dots import pair_dots

SIZES = st.integers(1, 6)


@given(num_rows=SIZES, num_columns=SIZES, width=SIZES, num_pairs=st.integers(0, 60), seed=st.integers(0, 99))
def test_dots_and_gradients_equal_plain_indexing_with_repeated_pairs(num_rows, num_columns, width, num_pairs, seed):
    torch.manual_seed(seed)
    left = torch.randn(num_rows, width, dtype=torch.float64, requires_grad=True)
    right = torch.randn(width, num_columns, dtype=torch.float64, requires_grad=True).T
    row = torch.randint(num_rows, (num_pairs,))
    column = torch.randint(num_columns, (num_pairs,))
    upstream = torch.randn(num_pairs, dtype=torch.float64)

    expected = (left[row] * right[column]).sum(1)
    found = pair_dots(Pattern(row, column, (num_rows, num_columns)), left, right)

    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        torch.autograd.grad(found, (left, right), upstream), torch.autograd.grad(expected, (left, right), upstream)
    )


@pytest.mark.parametrize("num_pairs", [0, 1, 7, 50])
def test_chunks_cover_every_pair(monkeypatch, num_pairs):
    monkeypatch.setattr(row_dots, "FLOATS_PER_CHUNK", 21)
    z = torch.randn(9, 3)
    row, column = torch.randint(9, (2, num_pairs))
    torch.testing.assert_close(row_dots.row_dots(z, z, row, column), (z[row] * z[column]).sum(1))


def test_mixed_precision_keeps_its_type():
    z = torch.tensor([[1.0, 2.0], [3.0, -1.0]], dtype=torch.bfloat16, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        dots = pair_dots(Pattern(torch.tensor([1, 0]), torch.tensor([1, 1]), (2, 2)), z, z)
    dots.sum().backward()
    assert dots.dtype == torch.bfloat16
    assert dots.tolist() == [10, 1]
    assert z.grad.tolist() == [[3, -1], [7, 0]]
