"""Batch norm over a batch that several processes share. torch's `SyncBatchNorm` works only on GPUs."""

import contextlib
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from gnnrun.processes.team import Team


@contextlib.contextmanager
def norms_shared(norms: list[nn.BatchNorm1d], team: Team) -> Iterator[None]:
    """Meanwhile those that are training take their statistics from the rows of all processes."""
    training = [norm for norm in norms if norm.training]
    for norm in training:
        norm.forward = partial(_shared_batch_norm, norm, team)  # type: ignore[method-assign]
    try:
        yield
    finally:
        for norm in training:
            del norm.forward


def _shared_batch_norm(norm: nn.BatchNorm1d, team: Team, x: Tensor, graph: object = None) -> Tensor:
    """γ (X − μ) / √(σ² + ε) + β, for X of [rows, channels] or [rows, channels, steps]."""
    rows = x.movedim(1, -1).flatten(0, -2).float()
    own_mean = rows.sum(0) / max(1, len(rows))
    own_squares = (rows - own_mean).square().sum(0)
    # In double precision, since the variance is a difference of squares that may be far larger.
    own_mean = own_mean.double()
    own_sums = [torch.full_like(own_mean, len(rows)), len(rows) * own_mean, own_squares + len(rows) * own_mean.square()]
    count, total, squares = team.summed(torch.stack(own_sums))
    count = count.clamp(min=1)
    mean = total / count
    variance = (squares / count - mean.square()).clamp(min=0)
    _update_running_statistics(norm, mean, variance * count / (count - 1).clamp(min=1))

    scale = (variance + norm.eps).rsqrt().float()
    out = (x.movedim(1, -1) - mean.float()) * (scale * norm.weight if norm.affine else scale)
    return (out + norm.bias if norm.affine else out).movedim(-1, 1).to(x.dtype)


@torch.no_grad()
def _update_running_statistics(norm: nn.BatchNorm1d, mean: Tensor, unbiased_variance: Tensor) -> None:
    if norm.running_mean is None or norm.running_var is None or norm.num_batches_tracked is None:
        return
    norm.num_batches_tracked += 1
    weight = 1 / int(norm.num_batches_tracked) if norm.momentum is None else norm.momentum
    norm.running_mean.lerp_(mean.float(), weight)
    norm.running_var.lerp_(unbiased_variance.float(), weight)
