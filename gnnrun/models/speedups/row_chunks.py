"""A loss that is a sum over many items, each of which reads a few rows of a table, a chunk of items at a time.

For all items at once, autograd would keep several tensors far larger than the processor's cache. Here a chunk's
gradients are taken at once, while its tensors are still in the cache, and the backward pass only scales their sum.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from gnnrun.models.chunk_sizes import items_per_chunk
from gnnrun.models.second_order import require_first_order

FLOATS_PER_CHUNK = 2**19

ChunkLoss = Callable[[Tensor, slice], Tensor]
"""From `table[rows[chunk]]`, [items, rows of an item, width], and the slice `chunk`, to one number."""


def chunks_of(num_items: int, floats_per_item: int, device: torch.device) -> list[slice]:
    size = items_per_chunk(floats_per_item, FLOATS_PER_CHUNK, device)
    return [slice(start, start + size) for start in range(0, num_items, size)]


def sum_chunks(loss: ChunkLoss, table: Tensor, rows: Tensor, reads: Iterable[Tensor] = ()) -> Tensor:
    """The sum of `loss` over the chunks of `rows`, which is [items, rows of an item] and not empty.

    `reads` must list any other tensors that the loss uses and that need gradients, such as a module's parameters.
    """
    table = table.to(torch.promote_types(table.dtype, torch.float32)).contiguous()  # Many gradients add up in it.
    chunks = chunks_of(len(rows), rows.shape[1] * table.shape[1], table.device)
    if not torch.is_grad_enabled():
        return torch.stack([loss(torch.embedding(table, rows[chunk]), chunk) for chunk in chunks]).sum()
    return _SumChunks.apply(loss, rows, chunks, table, *(tensor for tensor in reads if tensor.requires_grad))


class _SumChunks(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loss: ChunkLoss, rows: Tensor, chunks: list[slice], table: Tensor, *reads: Tensor) -> Tensor:
        grad_table = torch.zeros_like(table)
        grad_reads = [torch.zeros_like(tensor) for tensor in reads]
        parts = []
        for chunk in chunks:
            gathered = torch.embedding(table, rows[chunk]).requires_grad_()
            with torch.enable_grad():
                part = loss(gathered, chunk)
            with torch.autocast(table.device.type, enabled=False):  # As in any backward pass.
                grad_gathered, *gradients = torch.autograd.grad(part, [gathered, *reads])
            grad_table.index_add_(0, rows[chunk].flatten(), grad_gathered.flatten(0, 1))
            for total, gradient in zip(grad_reads, gradients, strict=True):
                total.add_(gradient)
            parts.append(part)
        ctx.save_for_backward(grad_table, *grad_reads)
        return torch.stack(parts).sum()

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        require_first_order("This task's loss", "Write the loss out in your own task.")
        return None, None, None, *(total * grad_out for total in ctx.saved_tensors)
