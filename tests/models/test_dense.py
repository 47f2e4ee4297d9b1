import pytest
import torch
import torch.nn.functional as F

from gnnrun.models import dense


@pytest.fixture(autouse=True)
def for_any_size(monkeypatch):
    monkeypatch.setattr(dense, "FEWEST_MULTIPLY_ADDS", 0)
    monkeypatch.setattr(dense, "GAINS_HERE", True)
    monkeypatch.setattr(dense, "MOST_PADDED_FLOATS", 2000 * 33)


@pytest.mark.parametrize("num_rows", [0, 17, 1024, 1031, 2007, 3400])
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

    torch.testing.assert_close(*map(output_and_gradients, (dense.linear, F.linear)), rtol=1e-4, atol=1e-5)
    assert ("Convolution" in dense.linear(x, *weights).grad_fn.name()) == (num_rows >= 1024)


def test_mixed_precision_still_applies():
    with torch.autocast("cpu", torch.bfloat16):
        assert dense.linear(torch.randn(1024, 16), torch.randn(16, 16)).dtype == torch.bfloat16
