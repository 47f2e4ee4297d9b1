"""Janossy pooling: an LSTM reads each node's messages in random order."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

EVALUATION_PERMUTATIONS = 8
MOST_STEPS = 2**15
"""In one call. cuDNN refuses sequences that are twice as long."""


def read_shuffled(lstm: nn.LSTM, messages: Tensor, target: Tensor, num_nodes: int) -> Tensor:
    """The last state for each node, and zero where it has no message: [num_messages, width] -> [num_nodes, width].

    Training draws one order. Evaluation averages over several, which are the same each time.
    """
    if lstm.training:
        return _read(lstm, messages, target, num_nodes, torch.randperm(len(target)))
    generator = torch.Generator().manual_seed(0)
    total = messages.new_zeros(num_nodes, lstm.hidden_size)
    for _ in range(EVALUATION_PERMUTATIONS):
        arguments = (lstm, messages, target, num_nodes, torch.randperm(len(target), generator=generator))
        if torch.is_grad_enabled():  # As in the probes. Reading again in the backward pass keeps one order in memory.
            total = total + checkpoint(_read, *arguments, use_reentrant=False)
        else:
            total = total + _read(*arguments)
    return total / EVALUATION_PERMUTATIONS


def _read(lstm: nn.LSTM, messages: Tensor, target: Tensor, num_nodes: int, shuffled: Tensor) -> Tensor:
    shuffled = shuffled.to(target.device)
    degree = torch.bincount(target, minlength=num_nodes)
    longest_first = degree.argsort(descending=True, stable=True)
    by_node = shuffled[longest_first.argsort()[target[shuffled]].argsort(stable=True)]
    lengths = degree[longest_first]
    starts = (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
    step = torch.arange(len(target), device=target.device) - starts
    by_step = by_node[step.argsort(stable=True)]
    last = last_states(lstm, messages.index_select(0, by_step), torch.bincount(step))
    out = messages.new_zeros(num_nodes, lstm.hidden_size)
    return out.index_copy(0, longest_first[: len(last)], last.to(out.dtype))


def last_states(lstm: nn.LSTM, packed: Tensor, batch_sizes: Tensor) -> Tensor:
    """What `lstm` ends in for the `PackedSequence` of these rows, longest sequence first.

    On a packed sequence, torch records a dozen operations for each step, and each step's backward pass fills a
    gradient as large as the whole input. A hub has a step for each neighbour, which makes that quadratic. So each run
    of steps in which no sequence ends goes through the fused kernel, as one dense block.
    """
    shapes = _block_shapes(batch_sizes)
    packed = packed.to(next(lstm.parameters()).dtype)
    blocks = packed.split([steps * sequences for steps, sequences in shapes])
    hidden = cell = packed.new_zeros(1, shapes[0][1], lstm.hidden_size)
    ended = []
    for block, (steps, sequences) in zip(blocks, shapes, strict=True):
        ended.append(hidden[0, sequences:])
        state = (hidden[:, :sequences].contiguous(), cell[:, :sequences].contiguous())
        with torch.autocast(packed.device.type, enabled=False):  # Many CPUs have no such kernel for bfloat16.
            _, (hidden, cell) = lstm(block.view(steps, sequences, -1), state)
    return torch.cat([hidden[0], *reversed(ended)])


def _block_shapes(batch_sizes: Tensor) -> list[tuple[int, int]]:
    """The number of steps and of sequences in each block."""
    sizes, runs = batch_sizes.unique_consecutive(return_counts=True)
    return [
        (min(MOST_STEPS, steps - start), sequences)
        for sequences, steps in zip(sizes.tolist(), runs.tolist(), strict=True)
        for start in range(0, steps, MOST_STEPS)
    ]
