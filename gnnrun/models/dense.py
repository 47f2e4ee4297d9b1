"""X Wᵀ + b for many rows, computed as a 1 × 1 convolution where that is faster.

torch gives matrix products to MKL, which uses only half the width of AVX-512 on AMD's processors. It gives convolutions
to oneDNN, which uses all of it. A matrix is an image one pixel high, with its channels last, so it needs
no reordering, and a large product takes 0.4 of the time.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv2d_weight

GAINS_HERE = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and torch.cpu.get_capabilities()["sse4a"]  # Only AMD's processors have that.
)
FEWEST_MULTIPLY_ADDS = 1e7
FLOATS_IN_A_VECTOR = 16
ROWS_ROUNDED_TO = 256
"""oneDNN takes half a millisecond to compile a kernel for each new shape. Padded to this, batches have few shapes."""
MOST_PADDED_FLOATS = 2**20
"""More would take longer to copy than to compile for."""
NUM_IMAGES = 16
"""Into how many the rows are cut for the weights' gradient, whose kernel is slow on a single one."""


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`: [rows, in_channels] -> [rows, out_channels]."""
    if x.numel() * len(weight) >= FEWEST_MULTIPLY_ADDS and _suits_convolution(x, weight):
        return _Convolution.apply(x, weight, bias)
    return F.linear(x, weight, bias)


def _suits_convolution(x: Tensor, weight: Tensor) -> bool:
    is_plain = x.is_cpu and x.layout is torch.strided and x.dtype == torch.float32 and x.dim() == 2
    is_large = min(weight.shape) >= FLOATS_IN_A_VECTOR and len(x) >= 4 * ROWS_ROUNDED_TO
    return GAINS_HERE and is_plain and is_large and not torch.is_autocast_enabled("cpu")


class _Convolution(torch.autograd.Function):
    """torch's own backward pass of this convolution gains far less."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        is_small = len(x) * max(weight.shape) <= MOST_PADDED_FLOATS
        ctx.padding = -len(x) % ROWS_ROUNDED_TO if is_small else 0
        out = _product(_padded(x, ctx.padding), weight, bias)[: len(x)]
        return out.detach()  # As a view, it could not be overwritten by an activation.

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        x_needs_grad, weight_needs_grad, bias_needs_grad = ctx.needs_input_grad
        grad_out = _padded(grad_out, ctx.padding)
        return (
            _product(grad_out, weight.t().contiguous(), None)[: len(x)] if x_needs_grad else None,
            _weight_gradient(_padded(x, ctx.padding), grad_out) if weight_needs_grad else None,
            grad_out.sum(0) if bias_needs_grad else None,
        )


def _padded(x: Tensor, num_rows: int) -> Tensor:
    return torch.cat([x, x.new_zeros(num_rows, x.shape[1])]) if num_rows else x.contiguous()


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    # A stride down an image of one row changes nothing, but without it torch would turn this into a matrix product.
    out = F.conv2d(_as_images(x, 1), weight[:, :, None, None], bias, stride=(2, 1))
    return out.permute(0, 2, 3, 1).reshape(len(x), -1)


def _weight_gradient(x: Tensor, grad_out: Tensor) -> Tensor:
    """grad_outᵀ X. The rows that do not fill an image are multiplied as ever."""
    if x.shape[1] % FLOATS_IN_A_VECTOR and x.numel() > MOST_PADDED_FLOATS:  # The kernel is slow on many ragged rows.
        return grad_out.t() @ x
    end = len(x) - len(x) % NUM_IMAGES
    shape = (grad_out.shape[1], x.shape[1])
    of_images = conv2d_weight(_as_images(x[:end], NUM_IMAGES), (*shape, 1, 1), _as_images(grad_out[:end], NUM_IMAGES))
    return torch.addmm(of_images.reshape(shape), grad_out[end:].t(), x[end:])


def _as_images(x: Tensor, num_images: int) -> Tensor:
    """[rows, channels] -> [num_images, channels, 1, rows / num_images], as a view."""
    return x.view(num_images, 1, -1, x.shape[1]).permute(0, 3, 1, 2)
