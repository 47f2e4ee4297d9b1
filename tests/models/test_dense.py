import pytest
import torch
import torch.nn.functional as F

from gnnrun.models import dense


@pytest.fixture(autouse=True)
def for_any_size(monkeypatch):
    monkeypatch.setattr(dense, "FEWEST_MULTIPLY_ADDS", 0)
    monkeypatch.setattr(dense, "HAS_WIDE_CONVOLUTIONS", True)


@pytest.mark.parametrize("num_rows", [0, 3, 16, 17, 1000])
@pytest.mark.parametrize("has_bias", [True, False])
def test_the_convolution_has_the_output_and_gradients_of_a_linear_map(num_rows, has_bias):
    torch.manual_seed(0)
    x = torch.randn(20, num_rows).t().requires_grad_()
    weights = [torch.randn(33, 20, requires_grad=True)]
    if has_bias:
        weights.append(torch.randn(33, requires_grad=True))

    def output_and_gradients(linear):
        out = linear(x, *weights).relu_()
        return out, torch.autograd.grad(out.t().cumsum(0).mean(), [x, *weights])

    torch.testing.assert_close(output_and_gradients(dense.linear), output_and_gradients(F.linear))
    assert ("Convolution" in dense.linear(x, *weights).grad_fn.name()) == (num_rows >= 16)


def test_mixed_precision_still_applies():
    with torch.autocast("cpu", torch.bfloat16):
        assert dense.linear(torch.randn(32, 16), torch.randn(16, 16)).dtype == torch.bfloat16
